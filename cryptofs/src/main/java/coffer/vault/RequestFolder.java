package coffer.vault;

import coffer.sgx.Request;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Where new devices leave their requests in a vault. Names are not trusted. */
record RequestFolder(RecordFolder files) {
  private static final int MAX_FILES = 1000;
  private static final int MAX_SIZE = 4096;

  static RequestFolder in(Path vault) {
    return new RequestFolder(new RecordFolder(vault, "requests", MAX_FILES, MAX_SIZE));
  }

  /** Oldest first. */
  List<Request> read() throws VaultException {
    Map<String, Request> byCode = new HashMap<>();
    try {
      files.forEach(
          file ->
              files
                  .read(file)
                  .flatMap(Request::of)
                  .ifPresent(request -> byCode.put(request.code(), request)));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.read", files.path()), e);
    }
    return byCode.values().stream()
        .sorted(Comparator.comparing(Request::time).thenComparing(Request::code))
        .toList();
  }

  void add(Request request) throws VaultException {
    try {
      files.putIfChanged(request.fileName(), request.bytes());
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.write", files.path()), e);
    }
  }

  EvidenceFolder evidence() {
    return EvidenceFolder.beside(files);
  }

  void remove(Request request) {
    try {
      evidence().remove(request.id() + "-");
      files.remove(request.fileName());
    } catch (IOException _) {
      // Left behind, it opens nothing.
    }
  }
}
