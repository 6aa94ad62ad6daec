package coffer.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.sgx.RecoveryKey;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a new recovery key goes: into a file, or to standard output. */
final class KeyOutput {
  private static final int WORDS_PER_LINE = 6;

  @Option(
      names = "--recovery-key-file",
      paramLabel = "OUT",
      description = "Save the recovery key in the new file OUT instead of printing it.")
  private @Nullable Path given;

  boolean isGiven() {
    return given != null;
  }

  /** Null if the key is to be printed. */
  @Nullable Path file() {
    return given == null || given.toString().equals("-") ? null : given;
  }

  void checkOutside(Path folder) throws VaultException {
    Path file = file();
    if (file != null && SafeFiles.canonical(file).startsWith(SafeFiles.canonical(folder))) {
      throw new VaultException(
          "The recovery key must not be kept in " + folder + ". Save it somewhere else.");
    }
  }

  void checkNew() throws VaultException {
    Path file = file();
    if (file != null && Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      throw new VaultException(
          file + " already exists, and may be another vault's key. Choose a new file name.");
    }
  }

  void keep(RecoveryKey key) throws VaultException {
    List<String> words = key.words();
    StringBuilder text = new StringBuilder();
    for (int i = 1; i <= words.size(); i++) {
      text.append(words.get(i - 1)).append(i % WORDS_PER_LINE == 0 ? '\n' : ' ');
    }
    Path file = file();
    if (file != null) {
      try {
        SafeFiles.create(file, text.toString().getBytes(US_ASCII));
        return;
      } catch (IOException e) {
        throw VaultException.cannot("save the recovery key in " + file, e);
      }
    }
    Coffer.say("Your recovery key:");
    Coffer.say("");
    System.out.print(text);
    if (System.out.checkError()) {
      throw new VaultException(
          "Cannot print the recovery key, so no vault was made. Use --recovery-key-file.");
    }
    Coffer.say("");
  }

  /** Says what to do with the key, once it counts. */
  void advise() {
    Coffer.say(
        file() == null
            ? "Write the 24 words down now. They are not shown again."
            : "The recovery key is in " + file() + ". Print it or move it off this computer.");
    Coffer.say("Keep it out of your cloud folder: anyone who has both can read your files.");
  }
}
