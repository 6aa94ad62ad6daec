package coffer.vault;

import coffer.posix.RefusedException;
import coffer.sgx.Preamble;
import coffer.sgx.RosterRecord;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * A folder of roster records: the vault's, or a device's copy of it. Names are not trusted, so a
 * sync client's conflict copy of a record, or of the folder, counts like the original.
 */
record RosterFolder(RecordFolder files) {
  static final String NAME = "roster";

  private static final int MAX_FILES = 4096;
  // Half of what the enclave takes, so that two folders together still fit.
  private static final int MAX_BYTES = RosterRecord.MAX_ROSTER_SIZE / 2;

  static RosterFolder in(Path parent) {
    return new RosterFolder(new RecordFolder(parent, NAME, MAX_FILES, RosterRecord.MAX_SIZE));
  }

  Set<RosterRecord> read() throws IOException {
    Set<RosterRecord> records = new LinkedHashSet<>();
    long[] size = {0};
    files.forEach(
        file -> {
          byte[] bytes = files.read(file).orElse(new byte[0]);
          // A record whose version was damaged no longer fits its name.
          if (Preamble.isNewer(bytes)
              && file.name().contains(Hashing.sha256().hashBytes(bytes).toString())) {
            throw RefusedException.tooNew("a key record");
          }
          size[0] +=
              RosterRecord.of(bytes).filter(records::add).map(RosterRecord::sizeInRoster).orElse(0);
          if (size[0] > MAX_BYTES) {
            throw RefusedException.overLimit(NAME, (MAX_BYTES >> 20) + " MiB of records");
          }
        });
    return records;
  }

  /** Writes the records that are missing or damaged here. */
  void add(Collection<RosterRecord> records) throws IOException {
    Set<RosterRecord> present = read();
    for (RosterRecord record : records) {
      if (!present.contains(record)) {
        files.put(record.fileName(), record.bytes());
      }
    }
  }
}
