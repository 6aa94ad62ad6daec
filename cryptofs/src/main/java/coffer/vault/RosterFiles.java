package coffer.vault;

import coffer.posix.Place;
import coffer.posix.RefusedException;
import coffer.posix.Stat;
import coffer.sgx.Preamble;
import coffer.sgx.RosterRecord;
import coffer.sgx.internal.Messages;
import coffer.vault.RecordFolder.Visitor;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** One listing of a roster's folder, which is read a record at a time while it is open. */
final class RosterFiles {
  private record Sized(Place file, long size) {}

  private final RecordFolder folder;
  private final List<Sized> all = new ArrayList<>();
  private final SetMultimap<String, Place> byId = LinkedHashMultimap.create();
  private boolean tooNew;

  RosterFiles(RecordFolder folder, List<Place> files) throws IOException {
    this.folder = folder;
    for (Place file : files) {
      if (file.statIfExists() instanceof Stat stat) {
        all.add(new Sized(file, stat.size()));
      }
    }
    all.sort(Comparator.comparingLong(Sized::size));
  }

  /**
   * Smallest first, since padding makes a record large. Refuses a later format at the end, unless
   * there seems to be a board: no member alone may pass that vault off as too new.
   */
  void forEach(Visitor<RosterRecord> visitor) throws IOException {
    boolean claimsBoard = false;
    for (Sized next : all) {
      byte[] bytes = folder.read(next.file).orElse(new byte[0]);
      // A record whose version was damaged no longer fits its name.
      tooNew |=
          Preamble.isNewer(bytes)
              && next.file.name().contains(Hashing.sha256().hashBytes(bytes).toString());
      if (RosterRecord.of(bytes).orElse(null) instanceof RosterRecord record) {
        byId.put(record.id(), next.file);
        claimsBoard |= record.isOfBoard();
        visitor.visit(record);
      }
    }
    if (!claimsBoard) {
      refuseLaterFormat();
    }
  }

  /** Fails if {@link #forEach} has met a file that starts as a later format's does. */
  void refuseLaterFormat() throws RefusedException {
    if (tooNew) {
      throw RefusedException.tooNew(Messages.get("part.keyRecord"));
    }
  }

  /** Those with this id that {@link #forEach} has met. Only their signatures differ. */
  void forEachWithId(String id, Visitor<RosterRecord> visitor) throws IOException {
    for (Place file : List.copyOf(byId.get(id))) {
      if (folder.read(file).flatMap(RosterRecord::of).orElse(null) instanceof RosterRecord record) {
        visitor.visit(record);
      }
    }
  }
}
