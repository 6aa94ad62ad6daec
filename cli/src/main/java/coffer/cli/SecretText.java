package coffer.cli;

import coffer.sgx.Password;
import coffer.sgx.RecoveryKey;
import coffer.sgx.internal.ByteOrderMark;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.text.ParseException;

/** The bytes of a password or a recovery key, as a person saved or typed them. Used once. */
final class SecretText {
  static final int MAX_SIZE = 16 << 10;

  private final ByteBuffer bytes;
  private final String origin;

  SecretText(ByteBuffer bytes, String origin) {
    this.bytes = bytes;
    this.origin = origin;
  }

  /** {@code -} is standard input. */
  static SecretText fromFile(Path file) throws VaultException {
    boolean piped = isStandardInput(file);
    String origin = piped ? "standard input" : file.toString();
    try (FileChannel opened = piped ? null : FileChannel.open(file)) {
      return read(
          opened != null ? opened : new FileInputStream(FileDescriptor.in).getChannel(), origin);
    } catch (IOException e) {
      throw VaultException.cannot("read " + origin, e);
    }
  }

  /** The command is not quoted in any message: people put secrets in it. */
  static SecretText fromCommand(String command) throws VaultException {
    try (DirectPipe pipe =
        DirectPipe.from(new ProcessBuilder("/bin/sh", "-c", command).inheritIO())) {
      SecretText text = read(pipe.output(), "the password command's output");
      int status = pipe.process().onExit().join().exitValue();
      if (status != 0) {
        throw new VaultException(
            "The password command failed with status " + status + ". Check it in a shell.");
      }
      return text;
    } catch (IOException e) {
      throw VaultException.cannot("run the password command", e);
    }
  }

  static boolean isStandardInput(Path file) {
    return file.toString().equals("-");
  }

  /** Drops a byte-order mark, the final line break and any blank lines. */
  Password toPassword() throws VaultException {
    try (Password whole = toPasswordWithBlankLines()) {
      return whole.withoutBlankLines();
    }
  }

  /** Drops only a byte-order mark and one final LF or CRLF. */
  Password toPasswordWithBlankLines() throws VaultException {
    try (Password whole = Password.decode(bytes, ByteOrderMark.skip(bytes))) {
      CharBuffer text = whole.chars();
      if (text.chars().anyMatch(c -> c == 0)) { // UTF-16 without a mark, or not text at all.
        throw new CharacterCodingException();
      }
      if (dropLast(text, '\n')) {
        dropLast(text, '\r');
      }
      return new Password(text);
    } catch (CharacterCodingException _) {
      throw Coffer.misuse("Cannot read " + origin + " as text. Save or enter it as UTF-8.");
    } finally {
      Password.wipe(bytes);
    }
  }

  RecoveryKey toRecoveryKey() throws VaultException {
    try {
      return RecoveryKey.read(bytes);
    } catch (ParseException e) {
      throw new VaultException(
          Reason.WRONG_SECRET, e.getMessage() + " Compare it with your copy, and try again.");
    } finally {
      Password.wipe(bytes);
    }
  }

  private static boolean dropLast(CharBuffer text, char last) {
    boolean found = text.hasRemaining() && text.get(text.limit() - 1) == last;
    text.limit(text.limit() - (found ? 1 : 0));
    return found;
  }

  /** A stream would leave copies in buffers of its own. */
  private static SecretText read(FileChannel in, String origin) throws IOException, VaultException {
    ByteBuffer room = ByteBuffer.allocateDirect(MAX_SIZE + 1);
    for (int count = 0; count >= 0 && room.hasRemaining(); ) {
      count = in.read(room);
    }
    if (!room.hasRemaining()) {
      Password.wipe(room);
      throw Coffer.misuse(
          "There is more than 16 KiB in " + origin + ". Check that it is the right one.");
    }
    return new SecretText(room.flip(), origin);
  }
}
