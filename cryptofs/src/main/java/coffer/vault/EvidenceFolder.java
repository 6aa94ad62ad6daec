package coffer.vault;

import coffer.attest.EvidenceStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Where evidence lies: beside the requests, which every kind of sync carries, or at home. */
record EvidenceFolder(RecordFolder files) implements EvidenceStore {
  private static final int MOST_AT_HOME = 100_000;

  static EvidenceFolder beside(RecordFolder requests) {
    return new EvidenceFolder(
        new RecordFolder(requests.parent(), requests.name(), requests.mostFiles(), MAX_SIZE));
  }

  static EvidenceFolder atHome(Path keys) {
    return new EvidenceFolder(new RecordFolder(keys, "attestation", MOST_AT_HOME, MAX_SIZE));
  }

  @Override
  public List<byte[]> read(String prefix) throws IOException {
    List<byte[]> found = new ArrayList<>();
    files.forEach(
        file -> {
          if (file.name().startsWith(prefix)) {
            files.read(file).ifPresent(found::add);
          }
        });
    return found;
  }

  @Override
  public void put(String name, byte[] bytes) throws IOException {
    files.putIfChanged(name, bytes);
  }

  @Override
  public void remove(String prefix) throws IOException {
    files.forEach(
        file -> {
          if (file.name().startsWith(prefix) && files.read(file).isPresent()) {
            file.unlink();
          }
        });
  }
}
