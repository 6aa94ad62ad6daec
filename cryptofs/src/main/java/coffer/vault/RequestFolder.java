package coffer.vault;

import coffer.sgx.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Where new devices leave their requests in a vault. Names are not trusted. */
record RequestFolder(Path path) {
  private static final int MAX_SIZE = 4096;

  static RequestFolder in(Path vault) {
    return new RequestFolder(vault.resolve("requests"));
  }

  /** Oldest first. */
  List<Request> read() throws VaultException {
    Map<String, Request> byCode = new HashMap<>();
    try {
      for (Path file : SafeFiles.listWithCopies(path)) {
        SafeFiles.readIfPlain(file, MAX_SIZE)
            .flatMap(Request::of)
            .ifPresent(request -> byCode.put(request.code(), request));
      }
    } catch (IOException e) {
      throw VaultException.cannot("read " + path, e);
    }
    return byCode.values().stream()
        .sorted(Comparator.comparing(Request::time).thenComparing(Request::code))
        .toList();
  }

  void add(Request request) throws VaultException {
    Path file = path.resolve(request.fileName());
    try {
      if (!Arrays.equals(SafeFiles.readIfPlain(file, MAX_SIZE).orElse(null), request.bytes())) {
        SafeFiles.createFolder(path);
        SafeFiles.replace(file, request.bytes());
      }
    } catch (IOException e) {
      throw VaultException.cannot("write in " + path, e);
    }
  }

  void remove(Request request) {
    try {
      Files.deleteIfExists(path.resolve(request.fileName()));
    } catch (IOException _) {
      // Left behind, it opens nothing.
    }
  }
}
