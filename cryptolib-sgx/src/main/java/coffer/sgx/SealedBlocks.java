package coffer.sgx;

import static com.google.common.base.Preconditions.checkArgument;

import java.nio.ByteBuffer;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileContentCryptor;
import org.cryptomator.cryptolib.api.FileHeader;

/** Sealed blocks: in runs, and one at a time for callers that know only cryptolib. */
record SealedBlocks(EnclaveSession session) implements FileContentCryptor {
  private static final int PLAIN = 32_768;
  private static final int OVERHEAD = 28;
  private static final int STORED = PLAIN + OVERHEAD;

  void seal(FileHeader header, long firstBlock, ByteBuffer plain, boolean last, ByteBuffer sealed) {
    int size = plain.remaining();
    checkArgument(last || size % PLAIN == 0, "Only a file's last block may be short");
    int blocks = size / PLAIN + (last ? 1 : 0);
    transform(true, header, firstBlock, plain, sealed, size + blocks * OVERHEAD);
  }

  void open(FileHeader header, long firstBlock, ByteBuffer sealed, ByteBuffer plain) {
    int size = sealed.remaining();
    int rest = size % STORED;
    if (size == 0 || (rest > 0 && rest < OVERHEAD)) {
      throw new AuthenticationFailedException("A block is cut short");
    }
    try {
      transform(
          false, header, firstBlock, sealed, plain, size - Math.ceilDiv(size, STORED) * OVERHEAD);
    } catch (EnclaveException e) {
      throw switch (e.status()) {
        case DAMAGED -> new AuthenticationFailedException(e.getMessage(), e);
        case UNKNOWN_EPOCH -> new MissingKeyException(e);
        default -> e;
      };
    }
  }

  private void transform(
      boolean seal, FileHeader header, long firstBlock, ByteBuffer in, ByteBuffer out, int size) {
    checkArgument(size <= out.remaining(), "The output buffer is too small");
    var _ =
        session.call(
            handle -> {
              Native.transform(
                  seal,
                  handle,
                  SealedHeaders.bytesOf(header),
                  firstBlock,
                  in,
                  in.position(),
                  in.remaining(),
                  out,
                  out.position(),
                  size);
              return out;
            });
    in.position(in.limit());
    out.position(out.position() + size);
  }

  @Override
  public boolean canSkipAuthentication() {
    return false;
  }

  @Override
  public int cleartextChunkSize() {
    return PLAIN;
  }

  @Override
  public int ciphertextChunkSize() {
    return STORED;
  }

  @Override
  public ByteBuffer encryptChunk(ByteBuffer plain, long index, FileHeader header) {
    checkArgument(plain.remaining() <= PLAIN, "More than one block");
    ByteBuffer sealed = ByteBuffer.allocateDirect(STORED);
    seal(header, index, direct(plain), plain.remaining() < PLAIN, sealed);
    plain.position(plain.limit());
    return sealed.flip();
  }

  @Override
  public void encryptChunk(ByteBuffer plain, ByteBuffer sealed, long index, FileHeader header) {
    sealed.put(encryptChunk(plain, index, header));
  }

  @Override
  public ByteBuffer decryptChunk(
      ByteBuffer sealed, long index, FileHeader header, boolean authenticate) {
    checkArgument(authenticate, "Sealed blocks are always authenticated");
    checkArgument(sealed.remaining() <= STORED, "More than one block");
    ByteBuffer plain = ByteBuffer.allocateDirect(PLAIN);
    open(header, index, direct(sealed), plain);
    sealed.position(sealed.limit());
    return plain.flip();
  }

  @Override
  public void decryptChunk(
      ByteBuffer sealed, ByteBuffer plain, long index, FileHeader header, boolean authenticate) {
    plain.put(decryptChunk(sealed, index, header, authenticate));
  }

  /** Defined only where the last block is short, as it always is in a whole file. */
  @Override
  public long cleartextSize(long stored) {
    checkArgument(stored >= 0 && stored % STORED >= OVERHEAD, "No file has this stored size");
    return stored - (stored / STORED + 1) * OVERHEAD;
  }

  @Override
  public long ciphertextSize(long plain) {
    checkArgument(plain >= 0, "Negative size");
    return plain + (plain / PLAIN + 1) * OVERHEAD;
  }

  private static ByteBuffer direct(ByteBuffer bytes) {
    return ByteBuffer.allocateDirect(bytes.remaining() + 1).put(bytes.duplicate()).flip();
  }
}
