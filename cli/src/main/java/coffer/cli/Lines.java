package coffer.cli;

import coffer.vault.SavedText;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Reads a list that a person keeps in a file. */
final class Lines {
  private Lines() {}

  /** The lines of a file that are neither blank nor comments. */
  static List<String> of(Path file) throws VaultException {
    try {
      return SavedText.decode(Files.readAllBytes(file))
          .lines()
          .map(String::strip)
          .filter(line -> !line.isEmpty() && !line.startsWith("#"))
          .toList();
    } catch (CharacterCodingException _) {
      throw Coffer.misuse(file + SavedText.ADVICE);
    } catch (IOException e) {
      throw VaultException.cannot("read " + file, e);
    }
  }
}
