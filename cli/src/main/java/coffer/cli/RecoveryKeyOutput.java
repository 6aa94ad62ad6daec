package coffer.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.mount.Mounts;
import coffer.sgx.RecoveryKey;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a recovery key goes: to standard output, or into a new file. */
final class RecoveryKeyOutput {
  private static final int WORDS_PER_LINE = 6;
  // Leads to the file that the shell has redirected it into, if any.
  private static final Path STANDARD_OUTPUT = Path.of("/proc/self/fd/1");

  @Option(
      names = "--recovery-key-file",
      paramLabel = "OUT",
      description = "Save the recovery key in the new file OUT instead of printing it.")
  private @Nullable Path file;

  private PrintStream stream = System.out;

  /** For a command whose result is a proposal's id. Standard error often ends up in a log. */
  void leaveStandardOutputFree() throws VaultException {
    if ((file == null || file.toString().equals("-")) && !Terminal.isOn(2)) {
      throw Coffer.misuse(
          "Standard output is for the proposal's id, and there is no terminal to show the new key"
              + " on. Use --recovery-key-file.");
    }
    stream = System.err;
  }

  boolean isGiven() {
    return file != null;
  }

  @Nullable Path file() {
    return file;
  }

  /** Refuses a file that exists, or that would be lost or synced with the vault. */
  void check(Path vault) throws VaultException {
    checkOutside(vault);
    checkNew();
  }

  void checkNew() throws VaultException {
    if (file != null && Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      throw new VaultException(
          file + " already exists, and may be another vault's key. Choose a new file name.");
    }
  }

  /** The same for a vault that may be unlocked. */
  void check(Path vault, Mounts mounts) throws VaultException {
    check(vault);
    Optional<Path> mountPoint = mounts.mountPointOf(vault);
    if (mountPoint.isPresent()) {
      checkOutside(mountPoint.get());
    }
  }

  void checkOutside(Path folder) throws VaultException {
    if (file != null && SafeFiles.canonical(file).startsWith(SafeFiles.canonical(folder))) {
      throw new VaultException(
          "The recovery key must not be kept in " + folder + ". Save it somewhere else.");
    }
  }

  void keep(RecoveryKey key) throws VaultException {
    List<String> words = key.words();
    StringBuilder text = new StringBuilder();
    for (int i = 1; i <= words.size(); i++) {
      text.append(words.get(i - 1)).append(i % WORDS_PER_LINE == 0 ? '\n' : ' ');
    }
    if (file != null && !file.toString().equals("-")) {
      try {
        SafeFiles.create(file, text.toString().getBytes(US_ASCII));
        return;
      } catch (IOException e) {
        throw VaultException.cannot("save the recovery key in " + file, e);
      }
    }
    file = null;
    Coffer.say("Your recovery key:");
    Coffer.say("");
    stream.print(text);
    if (stream.checkError()) {
      throw new VaultException(
          "Cannot print the recovery key, so nothing was done. Use --recovery-key-file.");
    }
    Coffer.say("");
  }

  /** Says what to do with the key that was kept, and warns if any key is in a synced folder. */
  void advise() throws VaultException {
    Coffer.say(
        file == null
            ? "Write the words down now."
            : "The recovery key is in " + file + ". Print it or move it off this computer.");
    Coffer.say("Keep it out of your cloud folder: anyone who has both can read your files.");
    SyncWarnings.give(DeviceHome.fromEnvironment(), file != null ? file : STANDARD_OUTPUT);
  }
}
