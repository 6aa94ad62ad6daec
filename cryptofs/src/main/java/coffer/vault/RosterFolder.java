package coffer.vault;

import coffer.posix.Place;
import coffer.posix.RefusedException;
import coffer.posix.Stat;
import coffer.sgx.EnclaveException;
import coffer.sgx.Preamble;
import coffer.sgx.RosterRecord;
import coffer.sgx.RosterSelection;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A folder of roster records: the vault's, or a device's copy of it. Names are not trusted, so a
 * sync client's conflict copy of a record, or of the folder, counts like the original. It may hold
 * any amount, of which only a batch is in memory at a time.
 */
record RosterFolder(RecordFolder files) {
  static final String NAME = "roster";

  // More than a roster that the first release could open, so that an honest one is a single batch.
  private static final int BATCH_BYTES = RosterRecord.MAX_ROSTER_SIZE;
  private static final int BATCH_RECORDS = 4096;
  // A record that came in an earlier batch than its parent is admitted in the next pass.
  private static final int MAX_PASSES = 6;

  static RosterFolder in(Path parent) {
    return new RosterFolder(
        new RecordFolder(parent, NAME, Integer.MAX_VALUE, RosterRecord.MAX_SIZE));
  }

  /** All at once, for a device's copy, which only that device has written. */
  Set<RosterRecord> read() throws IOException {
    Set<RosterRecord> records = new LinkedHashSet<>();
    forEach(records::add);
    return records;
  }

  /** Smallest first, since padding makes a record large. Refuses a later format at the end. */
  void forEach(Consumer<RosterRecord> visitor) throws IOException {
    record Sized(Place file, long size) {}
    boolean[] tooNew = {false};
    files.within(
        places -> {
          List<Sized> all = new ArrayList<>();
          for (Place file : places) {
            if (file.statIfExists() instanceof Stat stat) {
              all.add(new Sized(file, stat.size()));
            }
          }
          all.sort(Comparator.comparingLong(Sized::size));
          for (Sized next : all) {
            Place file = next.file;
            byte[] bytes = files.read(file).orElse(new byte[0]);
            // A record whose version was damaged no longer fits its name.
            tooNew[0] |=
                Preamble.isNewer(bytes)
                    && file.name().contains(Hashing.sha256().hashBytes(bytes).toString());
            RosterRecord.of(bytes).ifPresent(visitor);
          }
        });
    if (tooNew[0]) {
      throw RefusedException.tooNew("a key record");
    }
  }

  /** What these records and this folder's come to. Empty without the vault's first record. */
  Optional<RosterSelection> select(String vaultId, Set<RosterRecord> seen) throws IOException {
    List<RosterRecord> kept = List.of();
    for (int pass = 1; ; pass++) {
      Pass reading = new Pass(vaultId, seen, kept);
      forEach(reading::add);
      boolean wasOneBatch = reading.batches == 0;
      reading.endBatch();
      if (reading.selection == null) {
        return Optional.empty();
      }
      List<RosterRecord> taken = reading.selection.roster().records();
      boolean settled = wasOneBatch || Set.copyOf(taken).equals(Set.copyOf(kept));
      if (settled || pass == MAX_PASSES) {
        return Optional.of(
            new RosterSelection(reading.selection.roster(), settled && reading.complete));
      }
      kept = taken;
    }
  }

  /** Writes the records that are missing or damaged here. */
  void add(Collection<RosterRecord> records) throws IOException {
    Set<RosterRecord> missing = new LinkedHashSet<>(records);
    forEach(missing::remove);
    for (RosterRecord record : missing) {
      files.put(record.fileName(), record.bytes());
    }
  }

  /** One reading of the folder. Each batch is judged together with what was kept of the last. */
  private static final class Pass {
    private final String vaultId;
    private final Set<RosterRecord> seen;
    private final Set<RosterRecord> batch = new LinkedHashSet<>();
    private int count;
    private long bytes;
    private int batches;
    private boolean complete = true;
    private @Nullable RosterSelection selection;

    Pass(String vaultId, Set<RosterRecord> seen, List<RosterRecord> kept) {
      this.vaultId = vaultId;
      this.seen = seen;
      batch.addAll(kept);
    }

    void add(RosterRecord record) {
      if (count == BATCH_RECORDS || bytes > BATCH_BYTES) {
        endBatch();
      }
      if (!seen.contains(record) && batch.add(record)) {
        count++;
        bytes += record.sizeInRoster();
      }
    }

    void endBatch() {
      List<RosterRecord> kept = List.of();
      try {
        selection = RosterSelection.of(vaultId, seen, batch);
        complete &= selection.complete();
        kept = selection.roster().records();
      } catch (EnclaveException e) {
        if (e.status() != EnclaveException.Status.DAMAGED) { // The first record is yet to come.
          throw e;
        }
      }
      batch.clear();
      batch.addAll(kept);
      count = 0;
      bytes = 0;
      batches++;
    }
  }
}
