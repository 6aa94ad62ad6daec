package coffer.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.KeyFile;
import coffer.vault.VaultException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Opens a vault as the reader that a key file is, in place of this device. */
final class KeyFileOption implements AutoCloseable {
  @Option(
      names = "--key-file",
      paramLabel = "FILE",
      description =
          "Read with the key from `coffer device add-key` (- is standard input), and with no"
              + " password or home.")
  private @Nullable Path file;

  private @Nullable KeyFile opened;

  boolean isGiven() {
    return file != null;
  }

  /** The home to work in. With a key file, {@code password} gives its secret from now on. */
  DeviceHome open(Path vault, PasswordOptions password) throws VaultException {
    if (file == null) {
      return DeviceHome.fromEnvironment();
    }
    if (password.isGiven()) {
      throw Coffer.misuse("A key file needs no password. Give only one of them.");
    }
    try (Password contents = SecretText.fromFile(file).toPassword()) {
      opened = KeyFile.open(contents.chars().toString(), vault);
    }
    Runtime.getRuntime().addShutdownHook(new Thread(this::close)); // For Ctrl-C.
    password.use(opened.password(), file);
    return opened.home();
  }

  /** Whether these bytes give the key away. */
  boolean isIn(byte[] bytes) {
    if (opened == null) {
      return false;
    }
    try (Password secret = opened.password()) {
      return new String(bytes, UTF_8).contains(secret.chars());
    }
  }

  /** A vault process that goes on deletes the home itself. */
  @Override
  public void close() {
    if (opened != null && !Coffer.leavesChild) {
      KeyFile.discard(opened.home());
    }
  }
}
