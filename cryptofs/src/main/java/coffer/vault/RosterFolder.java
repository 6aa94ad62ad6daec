package coffer.vault;

import coffer.sgx.RosterRecord;
import coffer.sgx.RosterSelection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A folder of roster records: the vault's, or a device's copy of it. Names are not trusted, so a
 * sync client's conflict copy of a record, or of the folder, counts like the original. It may hold
 * any amount.
 */
record RosterFolder(RecordFolder files) {
  static final String NAME = "roster";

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

  /** Refuses a later format, once it has been through all. */
  void forEach(Consumer<RosterRecord> visitor) throws IOException {
    files.within(places -> new RosterFiles(files, places).forEach(visitor::accept));
  }

  /** What these records and this folder's come to. Empty without the vault's first record. */
  Optional<RosterSelection> select(String vaultId, @Nullable String pin, Set<RosterRecord> seen)
      throws IOException {
    RosterBatches batches = new RosterBatches(vaultId, pin, seen);
    files.within(places -> batches.read(new RosterFiles(files, places)));
    return batches.result();
  }

  /** Writes the records that are missing or damaged here. */
  void add(Collection<RosterRecord> records) throws IOException {
    Set<RosterRecord> missing = new LinkedHashSet<>(records);
    forEach(missing::remove);
    for (RosterRecord record : missing) {
      files.put(record.fileName(), record.bytes());
    }
  }
}
