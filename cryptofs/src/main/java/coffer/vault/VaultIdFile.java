package coffer.vault;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** {@code vault.coffer}, which nothing authenticates: the roster tells the same. */
final class VaultIdFile {
  static final String FILE = "vault.coffer";

  private static final int FORMAT = 1;
  private static final String SHARES = "sharedHistory";
  private static final int MAX_SIZE = 4096;

  private VaultIdFile() {}

  static byte[] encode(String vaultId) {
    return ("{\"format\": " + FORMAT + ", \"id\": \"" + vaultId + "\", \"" + SHARES + "\": true}\n")
        .getBytes(UTF_8);
  }

  /**
   * The vault's id; empty if the hint is missing or unreadable. With a board, only that says which
   * format the vault has.
   */
  static Optional<String> read(Path vault, boolean hasBoard) throws VaultException {
    try {
      JsonObject hint = parse(vault);
      if (!hasBoard && hint.has("format") && hint.get("format").getAsLong() > FORMAT) {
        throw Vault.tooNew(vault);
      }
      String id = hint.has("id") ? hint.get("id").getAsString() : "";
      return id.matches("[0-9a-f]{64}") ? Optional.of(id) : Optional.empty();
    } catch (IOException | RuntimeException _) {
      return Optional.empty();
    }
  }

  /** Whether it was made to share its history, which the first release's were not. */
  static boolean sharesHistory(Path vault) {
    try {
      return parse(vault).get(SHARES).getAsBoolean();
    } catch (IOException | RuntimeException _) {
      return false;
    }
  }

  private static JsonObject parse(Path vault) throws IOException {
    byte[] bytes = SafeFiles.read(vault.resolve(FILE), MAX_SIZE);
    return JsonParser.parseString(new String(bytes, UTF_8)).getAsJsonObject();
  }
}
