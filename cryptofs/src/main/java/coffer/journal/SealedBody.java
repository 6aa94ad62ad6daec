package coffer.journal;

import coffer.posix.Descriptor;
import coffer.posix.PosixException;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import coffer.sgx.MissingKeyException;
import coffer.sgx.internal.Messages;
import coffer.sgx.internal.Sha256;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;

/**
 * Seals and opens what follows a segment's envelope, a block at a time: so a checkpoint need not
 * fit in memory, and what anyone without the key has added costs nothing.
 */
final class SealedBody {
  static final int BLOCK = Version.BLOCK + 28;

  // Both guarded by this.
  private final ByteBuffer plain = ByteBuffer.allocateDirect(2 * BLOCK);
  private final ByteBuffer stored = ByteBuffer.allocateDirect(2 * BLOCK);

  /** Returns the hash of what it has written. */
  String seal(Iterable<byte[]> parts, Descriptor file, BatchCryptor cryptor) throws IOException {
    try (Sha256 hash = new Sha256()) {
      seal(parts, file, cryptor, hash);
      return hash.result();
    }
  }

  private void seal(Iterable<byte[]> parts, Descriptor file, BatchCryptor cryptor, Sha256 hash)
      throws IOException {
    FileHeader header = cryptor.newHeader(FileKind.JOURNAL);
    ByteBuffer head = cryptor.fileHeaderCryptor().encryptHeader(header);
    long start = (long) Envelope.SIZE + head.remaining();
    synchronized (this) {
      hash.add(stored.clear().put(head).flip());
      file.write(stored, Envelope.SIZE);
    }
    class Output {
      final ByteBuffer block = ByteBuffer.allocate(Version.BLOCK);
      long index;

      void flush() throws IOException {
        boolean last = block.hasRemaining();
        synchronized (SealedBody.this) {
          cryptor.seal(header, index, plain.clear().put(block.flip()).flip(), last, stored.clear());
          hash.add(stored.flip());
          file.write(stored, start + index++ * BLOCK);
        }
        block.clear();
      }
    }
    Output out = new Output();
    for (byte[] part : parts) {
      for (int at = 0, count; at < part.length; at += count) {
        count = Math.min(part.length - at, out.block.remaining());
        if (!out.block.put(part, at, count).hasRemaining()) {
          out.flush();
        }
      }
    }
    out.flush();
  }

  /** Of the segment that lies in a file from {@code start} up to {@code end}. */
  Input open(Descriptor file, long start, long end, BatchCryptor cryptor) throws IOException {
    return new Input(file, start, end, cryptor);
  }

  /** At the start of a file. */
  synchronized void write(Descriptor file, byte[] bytes) throws PosixException {
    file.write(stored.clear().put(bytes).flip(), 0);
  }

  /** From the start of a file; fewer if it is shorter. */
  synchronized byte[] read(Descriptor file, int count) throws PosixException {
    file.read(stored.clear().limit(count), 0);
    byte[] bytes = new byte[stored.position()];
    stored.get(0, bytes);
    return bytes;
  }

  /** The plain bytes. They are a member's, but only {@link #requireHash} says whose. */
  final class Input extends InputStream {
    private final Descriptor file;
    private final BatchCryptor cryptor;
    private final long size;
    private final FileHeader header;
    private final Sha256 hash;
    private final ByteBuffer block;
    private long at;
    private long index;

    private Input(Descriptor file, long start, long end, BatchCryptor cryptor) throws IOException {
      this.file = file;
      this.cryptor = cryptor;
      size = end;
      block = ByteBuffer.allocate((int) Math.min(end - start, Version.BLOCK)).limit(0);
      int headerSize = cryptor.fileHeaderCryptor().headerSize();
      at = start + Envelope.SIZE + headerSize;
      synchronized (SealedBody.this) {
        file.read(stored.clear().limit(headerSize), start + Envelope.SIZE);
        try {
          header = cryptor.readHeader(stored.flip().duplicate(), FileKind.JOURNAL);
        } catch (MissingKeyException e) {
          throw new IOException(Messages.get("segment.noKey"), e);
        } catch (AuthenticationFailedException | IllegalArgumentException _) {
          throw altered();
        }
        hash = new Sha256();
        hash.add(stored);
      }
    }

    @Override
    public void close() {
      hash.close();
    }

    @Override
    public int read() throws IOException {
      return fill() ? Byte.toUnsignedInt(block.get()) : -1;
    }

    @Override
    public int read(byte[] into, int offset, int most) throws IOException {
      if (!fill()) {
        return most == 0 ? 0 : -1;
      }
      int count = Math.min(most, block.remaining());
      block.get(into, offset, count);
      return count;
    }

    /** Reads the rest. */
    void requireHash(String expected) throws IOException {
      while (fill()) {
        block.limit(0);
      }
      if (!hash.result().equals(expected)) {
        throw altered();
      }
    }

    private boolean fill() throws IOException {
      for (; !block.hasRemaining() && at < size; at += BLOCK, index++) {
        synchronized (SealedBody.this) {
          file.read(stored.clear().limit((int) Math.min(BLOCK, size - at)), at);
          hash.add(stored.flip());
          try {
            cryptor.open(header, index, stored, plain.clear());
          } catch (AuthenticationFailedException | IllegalArgumentException _) {
            throw altered();
          }
          block.clear().put(plain.flip()).flip();
        }
      }
      return block.hasRemaining();
    }
  }

  private static IOException altered() {
    return new IOException(Messages.get("segment.altered"));
  }
}
