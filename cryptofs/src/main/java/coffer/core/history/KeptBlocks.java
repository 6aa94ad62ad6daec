package coffer.core.history;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.core.history.Event.Form;
import coffer.core.history.Event.Kept;
import coffer.core.history.VersionIndex.Stored;
import coffer.core.shared.Blocks;
import coffer.core.shared.Blocks.Span;
import coffer.core.shared.LocalVersions;
import coffer.core.shared.LocalVersions.Local;
import coffer.core.shared.Tail;
import coffer.core.view.Spot;
import coffer.fs.History.Cause;
import coffer.fs.Kind;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** This device's versions as mere blocks, for the shared history. Needs the trimmer's monitor. */
record KeptBlocks(Recorder recorder) implements LocalVersions {
  @Override
  public List<Long> between(long after, long until) throws IOException {
    recorder.index.catchUp();
    List<Long> times = new ArrayList<>();
    recorder.index.versions.each(
        true,
        version -> version.time() > after && (version.time() > until || times.add(version.time())));
    return times.reversed();
  }

  @Override
  public @Nullable Local at(long time) throws IOException {
    recorder.upkeep.throttle.step();
    return recorder.index.versions.find(time) instanceof Stored version
        ? describe(recorder.index.versions.event(version))
        : null;
  }

  @Override
  public List<Local> of(Spot spot, long fileId) throws IOException {
    List<Local> found = new ArrayList<>();
    for (Logged logged : recorder.index.log.about(spot)) {
      if (logged.event() instanceof Kept kept
          && (kept.origin().fileId() == fileId || kept.origin().fileId() == 0)
          && describe(kept) instanceof Local version
          && version.fileId() == fileId) {
        found.add(version);
      }
    }
    if (recorder.spares.fileOf(spot).orElse(null) instanceof Place spare) {
      List<Blocks> blocks = Blocks.ofWhole(recorder.geometry, spare);
      found.add(
          new Local(
              0, fileId, FileKind.CONTENTS, blocks, List.of(), null, false, false, null, false));
    }
    return found;
  }

  @Override
  public void drop(List<Long> times) throws IOException {
    List<Kept> doomed = new ArrayList<>();
    for (long time : times) {
      if (recorder.index.versions.find(time) instanceof Stored version) {
        doomed.add(recorder.index.versions.event(version));
      }
    }
    if (!doomed.isEmpty()) {
      recorder.trimmer.purge(doomed);
    }
  }

  /** The first release noted none, so its versions are asked. Zero if that cannot be told. */
  long fileIdOf(Kept kept) throws IOException {
    Place file = recorder.store.place(HistoryStore.VERSIONS, kept.file());
    if (kept.origin().fileId() != 0 || file.statIfExists() == null) {
      return kept.origin().fileId();
    }
    try (Descriptor opened = HistoryStore.open(file)) {
      ByteBuffer id = opened.readAt(Geometry.FILE_ID, Long.BYTES, Buffers.old());
      return id.limit() < Long.BYTES ? 0 : id.getLong(0);
    }
  }

  private @Nullable Local describe(Kept kept) throws IOException {
    HistoryStore store = recorder.store;
    Place file = store.place(HistoryStore.VERSIONS, kept.file());
    boolean growing = store.isHeld(kept.file());
    if (kept.form() == Form.NONE || (!growing && file.statIfExists() == null)) {
      return null;
    }
    boolean partial = kept.form() == Form.BLOCKS;
    List<Span> spans = new ArrayList<>();
    if (partial) {
      Delta.index(recorder.geometry, file)
          .forEach(
              (index, extent) -> spans.add(new Span(index, 1, 0, extent.offset(), extent.size())));
    }
    Tail tail = kept.origin().tail();
    return new Local(
        kept.time(),
        fileIdOf(kept),
        kept.kind() == Kind.LINK ? FileKind.LINK_TARGET : FileKind.CONTENTS,
        partial ? List.of(Blocks.of(file, 0, spans)) : Blocks.ofWhole(recorder.geometry, file),
        partial
            ? Blocks.ofWhole(recorder.geometry, store.place(HistoryStore.BASES, kept.base()))
            : List.of(),
        tail == null || tail.nonce().isEmpty() ? null : tail,
        growing,
        kept.origin().outside(),
        kept.cause() == Cause.CHANGED ? null : kept.at(),
        kept.origin().passing());
  }
}
