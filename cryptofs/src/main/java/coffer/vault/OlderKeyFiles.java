package coffer.vault;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** The key files beside a Cryptomator vault's current one. Each takes the password that it had. */
record OlderKeyFiles(KeyFileVersions keyFile) {
  // What SafeFiles.replace leaves when it is interrupted.
  private static final Pattern DRAFT = Pattern.compile("\\.[0-9a-f-]{36}\\.tmp");

  /** Spares another vault's key, and a copy that somebody gave a name of their own. */
  void remove(byte[] current, Predicate<byte[]> isOwn) throws IOException {
    for (Path file : among(SafeFiles.list(keyFile.vault()), current)) {
      String name = file.getFileName().toString();
      try {
        if ((keyFile.resembles(name) || DRAFT.matcher(name).matches())
            && read(file).filter(isOwn).isPresent()) {
          Files.deleteIfExists(file);
        }
      } catch (IOException _) {
        // The password is changed by now, and list() names what stays.
      }
    }
  }

  /** Also those that Syncthing keeps, if the vault is the top of what it syncs. */
  List<Path> list(byte[] current) throws IOException {
    List<Path> files = new ArrayList<>(SafeFiles.list(keyFile.vault()));
    Path versions = keyFile.vault().resolve(".stversions");
    if (!Files.isSymbolicLink(versions) && Files.isReadable(versions)) {
      files.addAll(SafeFiles.list(versions));
    }
    return among(files, current);
  }

  private List<Path> among(List<Path> files, byte[] current) {
    return files.stream().filter(file -> isOlder(file, current)).toList();
  }

  private boolean isOlder(Path file, byte[] current) {
    try {
      return read(file)
          .filter(bytes -> !Arrays.equals(bytes, current))
          .filter(bytes -> new String(bytes, ISO_8859_1).contains("\"primaryMasterKey\""))
          .isPresent();
    } catch (IOException _) {
      return keyFile.resembles(file.getFileName().toString());
    }
  }

  private static Optional<byte[]> read(Path file) throws IOException {
    return SafeFiles.readIfPlain(file, CryptomatorVault.MAX_FILE_SIZE);
  }
}
