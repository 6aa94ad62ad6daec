package coffer.cli;

import coffer.sgx.Password;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a password comes from. Never an argument, which every user can see. */
final class PasswordOptions {
  private static final String OPTIONS = "--password-file or --password-command";

  @Option(
      names = "--password-file",
      paramLabel = "FILE",
      description =
          "Read the password from FILE (- is standard input) instead of asking. Blank lines and"
              + " the final line break are dropped.")
  private @Nullable Path file;

  @Option(
      names = "--password-command",
      paramLabel = "CMD",
      description = "Run the shell command CMD and take the password from its output.")
  private @Nullable String command;

  private @Nullable Path vault;

  private @Nullable Password kept;
  private boolean keeps;

  /** From now on, {@link #current} reads the password only once. For commands that end soon. */
  void keep() {
    keeps = true;
  }

  /** Takes the secret of a key file, which was read from {@code source}, for the password. */
  void use(Password secret, Path source) {
    kept = secret;
    file = source;
  }

  /** Says which vault {@link #current} is for. */
  void setVault(Path folder) {
    vault = folder;
  }

  /** Whether the password comes from an option rather than a prompt. */
  boolean isGiven() {
    return file != null || command != null;
  }

  /** Whether the password is read from that very file, pipe or terminal. */
  boolean isFrom(Path other) {
    try {
      return file != null
          && Files.isSameFile(
              SecretText.isStandardInput(file) ? Path.of("/dev/stdin") : file, other);
    } catch (IOException _) {
      return false;
    }
  }

  /** The password that the vault has now. */
  Password current() throws VaultException {
    if (kept == null && keeps) {
      kept = read();
    }
    return kept != null ? new Password(kept.chars()) : read();
  }

  private Password read() throws VaultException {
    SecretText given = given();
    if (given == null) {
      return Terminal.askSecret("Password: ", OPTIONS).toPassword();
    }
    try (Password whole = given.toPasswordWithBlankLines()) {
      return whole.hasLineBreak() && opensAsItIs(whole)
          ? new Password(whole.chars())
          : whole.withoutBlankLines();
    }
  }

  /** A password to set, asked for twice. */
  Password chosen() throws VaultException {
    SecretText given = given();
    return given != null ? given.toPassword() : askNew(OPTIONS);
  }

  /** Refuses to read two secrets from standard input, where the first would take both. */
  void checkBeside(@Nullable Path other) throws VaultException {
    if (file != null && other != null && SecretText.isStandardInput(file) && file.equals(other)) {
      throw Coffer.misuse("Only one secret can come from standard input. Put the other in a file.");
    }
  }

  static Password askNew(String option) throws VaultException {
    try (Password first = Terminal.askSecret("New password: ", option).toPassword()) {
      Vault.checkNewPassword(first);
      Password second = Terminal.askSecret("Repeat it: ", option).toPassword();
      if (!first.matches(second)) {
        second.close();
        throw new VaultException("The two passwords differ, so nothing was changed. Try again.");
      }
      return second;
    }
  }

  /** Coffer sets no password with a line break, but another program may have. */
  private boolean opensAsItIs(Password whole) {
    try {
      if (vault != null
          && Vault.at(vault, DeviceHome.fromEnvironment()) instanceof CryptomatorVault found) {
        found.recoveryKey(whole).close();
        return true;
      }
    } catch (VaultException _) {
      // If it is more than a wrong password, the command meets it again.
    }
    return false;
  }

  private @Nullable SecretText given() throws VaultException {
    if (file != null && command != null) {
      throw Coffer.misuse("Give " + OPTIONS + ", not both.");
    }
    if (file != null) {
      return SecretText.fromFile(file);
    }
    return command == null ? null : SecretText.fromCommand(command);
  }
}
