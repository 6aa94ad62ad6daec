package coffer.vault;

import coffer.sgx.RosterRecord;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;

/**
 * A folder of roster records: the vault's, or a device's copy of it. Names are not trusted, so a
 * sync client's conflict copy of a record, or of the folder, counts like the original.
 */
record RosterFolder(Path path) {
  static final String NAME = "roster";

  static RosterFolder in(Path parent) {
    return new RosterFolder(parent.resolve(NAME));
  }

  /** Reads at most half of what the enclave takes, so that two folders together still fit. */
  Set<RosterRecord> read() throws IOException {
    Set<RosterRecord> records = new LinkedHashSet<>();
    long size = 0;
    for (Path file : SafeFiles.listWithCopies(path)) {
      Optional<RosterRecord> record =
          SafeFiles.readIfPlain(file, RosterRecord.MAX_SIZE).flatMap(RosterRecord::of);
      if (record.isPresent() && records.add(record.get())) {
        size += record.get().sizeInRoster();
      }
      if (size > RosterRecord.MAX_ROSTER_SIZE / 2) {
        throw new FileSystemException(path.toString(), null, path + " holds too many records");
      }
    }
    return records;
  }

  /** Writes the records that are missing or damaged here. */
  void add(Collection<RosterRecord> records) throws IOException {
    Set<RosterRecord> present = read();
    for (RosterRecord record : records) {
      if (!present.contains(record)) {
        SafeFiles.replace(SafeFiles.createFolder(path).resolve(record.fileName()), record.bytes());
      }
    }
  }
}
