package coffer.core.history;

import coffer.core.history.Event.Form;
import coffer.core.history.Event.Kept;
import coffer.core.records.Life;
import coffer.core.records.Recorded;
import coffer.fs.History;
import coffer.journal.Notary;
import coffer.sgx.Member;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Says of each version when it was saved and replaced, by whom, and whether it can be restored. */
record VersionLabels(Recorder recorder) {
  /** Whether it is listed. Its number stays taken when it is not. */
  boolean isListed(OldVersion version) throws IOException {
    return version.shared()
        || (version.kept() instanceof Kept kept && !VersionReader.isDropped(recorder.store, kept));
  }

  List<History.Version> of(VersionFinder.File file) throws IOException {
    List<History.Version> all = new ArrayList<>();
    List<OldVersion> versions = file.versions();
    for (int at = 0; at < versions.size(); at++) {
      OldVersion version = versions.get(at);
      if (!isListed(version)) {
        continue;
      }
      Kept kept = version.kept();
      Life life = version.life();
      boolean byRecord = kept == null || (life != null && kept.origin().outside());
      long modified =
          History.micros(
              byRecord
                  ? Objects.requireNonNull(life).modified()
                  : Objects.requireNonNull(kept).modified());
      long saved =
          life != null ? life.start().time() : Objects.requireNonNull(kept).origin().saved();
      all.add(
          new History.Version(
              PathNames.spell(file.path()),
              at + 1,
              version.until(),
              modified,
              kept != null
                  ? recorder.geometry.size(kept.storedSize())
                  : Objects.requireNonNull(life).version().size(),
              version.cause(),
              file.deleted() && at + 1 == versions.size(),
              version.shared() ? null : problem(versions.subList(at, versions.size())),
              saved != 0 ? saved : modified,
              life != null ? label(life.start()) : saved != 0 ? self() : null,
              !byRecord && kept != null && !kept.origin().outside()
                  ? self()
                  : life == null ? null : label(life.end()),
              version.shared()));
    }
    return all;
  }

  /** Nothing says who deleted what a checkpoint merely lacks. */
  private @Nullable String label(Recorded.@Nullable Changed change) throws IOException {
    return change == null || change.basis() == Recorded.Basis.INFERRED
        ? null
        : Objects.requireNonNull(recorder.shared).label(change);
  }

  private String self() {
    Notary notary = recorder.storage.format.notary();
    return notary == null
        ? Messages.get("device.this")
        : notary
            .roster()
            .member(notary.memberId())
            .map(Member::label)
            .orElseGet(() -> Messages.get("device.this"));
  }

  /** Why the first of these versions cannot be restored, if that shows without reading it. */
  private @Nullable String problem(List<OldVersion> versions) throws IOException {
    Kept first = Objects.requireNonNull(versions.getFirst().kept());
    if (first.form() == Form.BLOCKS
        && recorder.backingStore.isRemote()
        && recorder.store.place(HistoryStore.BASES, first.base()).statIfExists() == null
        && versions.stream()
            .map(OldVersion::kept)
            .filter(later -> later != null && later.form() != Form.BLOCKS)
            .limit(1)
            .anyMatch(later -> later != null && later.wasNotFetched())
        && Delta.index(recorder.geometry, recorder.store.place(HistoryStore.VERSIONS, first.file()))
                .size()
            < recorder.geometry.blocks(first.storedSize())) {
      return VersionReader.baseNotFetched();
    }
    return VersionReader.problem(recorder.store, first);
  }
}
