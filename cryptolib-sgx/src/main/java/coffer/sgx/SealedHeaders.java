package coffer.sgx;

import java.nio.ByteBuffer;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;
import org.cryptomator.cryptolib.api.FileHeaderCryptor;

/** A sealed header holds no key and has no tag: the file's key depends on every byte of it. */
record SealedHeaders(EnclaveSession session) implements FileHeaderCryptor {
  private static final int SIZE = 48;

  static byte[] bytesOf(FileHeader header) {
    if (header instanceof Header sealed) {
      return sealed.bytes;
    }
    throw new IllegalArgumentException("Not a sealed header");
  }

  FileHeader create(FileKind kind) {
    return new Header(session.call(handle -> Native.newHeader(handle, kind.code)));
  }

  FileHeader read(ByteBuffer stored, FileKind kind) {
    if (stored.remaining() < SIZE) {
      throw new IllegalArgumentException("Header too short");
    }
    byte[] bytes = new byte[SIZE];
    stored.get(stored.position(), bytes);
    if (Preamble.isNewer(bytes)) {
      throw new MissingKeyException();
    }
    if (!Preamble.starts(bytes, kind.code)) {
      throw new AuthenticationFailedException("Not a header of this version and kind");
    }
    return new Header(bytes);
  }

  @Override
  public FileHeader create() {
    return create(FileKind.CONTENTS);
  }

  @Override
  public int headerSize() {
    return SIZE;
  }

  @Override
  public ByteBuffer encryptHeader(FileHeader header) {
    return ByteBuffer.wrap(bytesOf(header).clone());
  }

  @Override
  public FileHeader decryptHeader(ByteBuffer stored) {
    return read(stored, FileKind.CONTENTS);
  }

  @SuppressWarnings("deprecation") // The interface's only methods are deprecated.
  private static final class Header implements FileHeader {
    private final byte[] bytes;

    Header(byte[] bytes) {
      this.bytes = bytes;
    }

    @Override
    public long getReserved() {
      return -1;
    }

    @Override
    public void setReserved(long reserved) {
      throw new UnsupportedOperationException("A sealed header has no reserved field");
    }
  }
}
