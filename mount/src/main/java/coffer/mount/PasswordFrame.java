package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sgx.Password;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;

/** A password on its way to a vault process: its length, then its UTF-8. */
final class PasswordFrame {
  // Larger than the JDK's stream buffer, which a write of this size bypasses and leaves clean.
  private static final int PIPE_FRAME = 32 << 10;

  private PasswordFrame() {}

  /** Closes the pipe. */
  static void send(Password password, OutputStream pipe) {
    byte[] bytes = password.toUtf8();
    ByteBuffer frame = ByteBuffer.allocate(Math.max(PIPE_FRAME, Integer.BYTES + bytes.length));
    try (pipe) {
      pipe.write(frame.putInt(bytes.length).put(bytes).array());
    } catch (IOException _) {
      // The process failed before it needed the password, and its reply says why.
    } finally {
      Arrays.fill(bytes, (byte) 0);
      Arrays.fill(frame.array(), (byte) 0);
    }
  }

  /** To a socket that blocks. */
  static void send(Password password, SocketChannel socket) throws IOException {
    byte[] bytes = password.toUtf8();
    ByteBuffer frame = ByteBuffer.allocateDirect(Integer.BYTES + bytes.length);
    try {
      socket.write(frame.putInt(bytes.length).put(bytes).flip());
    } finally {
      Arrays.fill(bytes, (byte) 0);
      Password.wipe(frame);
    }
  }

  /** Straight into a direct buffer: a stream or the heap would keep a copy. */
  static Password receive(ReadableByteChannel from) throws VaultException {
    ByteBuffer bytes = ByteBuffer.allocate(Integer.BYTES);
    try {
      bytes = ByteBuffer.allocateDirect(fill(from, bytes).getInt());
      return Password.decode(fill(from, bytes), UTF_8);
    } catch (IOException | IllegalArgumentException _) {
      throw new VaultException(Messages.get("unlock.cancelled"));
    } finally {
      Password.wipe(bytes);
    }
  }

  private static ByteBuffer fill(ReadableByteChannel from, ByteBuffer buffer) throws IOException {
    while (buffer.hasRemaining()) {
      if (from.read(buffer) < 0) {
        throw new EOFException();
      }
    }
    return buffer.flip();
  }
}
