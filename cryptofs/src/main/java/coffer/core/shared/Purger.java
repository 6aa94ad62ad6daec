package coffer.core.shared;

import coffer.core.records.Life;
import coffer.core.records.Lives;
import coffer.core.records.Recorded;
import coffer.core.shared.Blocks.Span;
import coffer.core.shared.Piece.Part;
import coffer.core.shared.PieceIndex.Found;
import coffer.core.shared.PieceIndex.Known;
import coffer.core.store.HistoryFolder;
import coffer.journal.Statement;
import coffer.posix.Place;
import coffer.sgx.FileKind;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Takes files' versions out of the pieces, and copies whatever else those held into new ones. */
record Purger(SharedStore store) {
  /**
   * Returns how many of the files a snapshot holds, and so are left.
   *
   * @param fileIds null for every file
   */
  int run(@Nullable Set<Long> fileIds, long now) throws IOException {
    Set<String> touched = new TreeSet<>();
    for (long file : Objects.requireNonNullElse(fileIds, Set.<Long>of())) {
      store.pieces.partsOf(file).forEach(found -> touched.add(found.piece()));
    }
    List<String> purged = new ArrayList<>();
    Set<Long> held = new HashSet<>();
    for (Known piece : store.pieces.all()) {
      if (piece.name().endsWith(HistoryFolder.PIECE)
          && (fileIds == null || touched.contains(piece.name()))) {
        List<Part> parts = Lists.transform(store.pieces.partsIn(piece.name()), Found::part);
        List<Part> staying = new ArrayList<>();
        for (Part part : parts) {
          if (fileIds != null && !fileIds.contains(part.fileId())) {
            staying.add(part);
          } else if (isHeld(part)) {
            held.add(part.fileId());
            staying.add(part);
          }
        }
        if (staying.size() < parts.size()) {
          copy(piece, staying, now);
          purged.add(piece.name());
        }
      }
    }
    if (!purged.isEmpty() || (store.notes.setting.on() && store.hasOtherDevices())) {
      store.state(
          new Statement.Purge(now, purged, fileIds == null ? List.of() : List.copyOf(fileIds)));
    }
    return held.size();
  }

  private boolean isHeld(Part part) throws IOException {
    return store.contents.holderOf(part, store.statements.keptByAll()) != null;
  }

  private void copy(Known piece, List<Part> parts, long now) throws IOException {
    PieceWriter writer =
        new PieceWriter(store.storage, store.folder, name -> store.pieces.take(name, now));
    Place from = store.folder.places(piece.name()).getLast();
    for (Part part : parts) {
      Blocks blocks = Blocks.of(from, part.header(), part.spans());
      FileKind kind = kindOf(part.fileId());
      for (Span span : part.spans()) {
        for (long index = span.first(); index < span.first() + span.count(); index++) {
          writer.add(part.fileId(), kind, piece.time(), blocks, index, span.mark());
        }
      }
      for (Tail tail : part.tails()) {
        writer.add(part.fileId(), piece.time(), tail);
      }
    }
    writer.flush();
  }

  private FileKind kindOf(long fileId) throws IOException {
    for (List<Recorded> records : store.index.entriesOf(fileId).values()) {
      for (Life life : Lives.all(records)) {
        if (life.version().fileId() == fileId) {
          return life.version().kind();
        }
      }
    }
    return FileKind.CONTENTS;
  }
}
