package coffer.vault;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.posix.RefusedException;
import coffer.sgx.Board;
import coffer.sgx.Roster;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The founding of a board that this device follows. Whoever was once free to act alone can sign on
 * old parents for ever, and only the order in which a device heard of things tells that apart.
 */
record BoardPin(Path file) {
  static final String NONE = "none";
  static final String ID = "[0-9a-f]{64}";
  private static final int MAX_SIZE = 128;

  /** Whether this device or its user has chosen, if only to follow none. */
  boolean isSet() {
    return Files.exists(file);
  }

  /** Null for format 1. */
  @Nullable String read() throws IOException {
    if (!isSet()) {
      return null;
    }
    String text = new String(SafeFiles.read(file, MAX_SIZE), US_ASCII).strip();
    if (!text.matches(ID + "|" + NONE)) {
      throw new RefusedException(Messages.get("board.pinDamaged", file));
    }
    return text.equals(NONE) ? null : text;
  }

  /** For a process that has gone by this roster, and may have been unable to store that. */
  @Nullable String after(Roster roster) throws IOException {
    String stored = read();
    return roster.board() instanceof Board board && leadsTo(board, stored)
        ? board.founding()
        : stored;
  }

  /** Never back or sideways: another process may be further on. */
  void advance(Roster roster) throws IOException {
    String stored = read();
    if (roster.board() instanceof Board board
        && !board.founding().equals(stored)
        && leadsTo(board, stored)) {
      write(board.founding());
    }
  }

  void write(String founding) throws IOException {
    SafeFiles.replace(file, (founding + "\n").getBytes(US_ASCII));
  }

  private static boolean leadsTo(Board board, @Nullable String stored) {
    return stored == null || board.foundings().contains(stored);
  }
}
