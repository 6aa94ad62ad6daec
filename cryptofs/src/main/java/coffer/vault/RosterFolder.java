package coffer.vault;

import coffer.sgx.RosterRecord;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;

/** A folder of roster records: the vault's, or a device's copy of it. Names are not trusted. */
record RosterFolder(Path path) {
  static final String NAME = "roster";

  static RosterFolder in(Path parent) {
    return new RosterFolder(parent.resolve(NAME));
  }

  /** Reads at most half of what the enclave takes, so that two folders together still fit. */
  Set<RosterRecord> read() throws IOException {
    Set<RosterRecord> records = new LinkedHashSet<>();
    long size = 0;
    for (Path file : SafeFiles.list(path)) {
      if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
          && Files.size(file) <= RosterRecord.MAX_SIZE) {
        var record = RosterRecord.of(SafeFiles.read(file, RosterRecord.MAX_SIZE));
        if (record.isPresent() && records.add(record.get())) {
          size += record.get().sizeInRoster();
        }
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
        Files.createDirectories(path);
        SafeFiles.replace(path.resolve(record.fileName()), record.bytes());
      }
    }
  }
}
