package coffer.vault;

import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import java.nio.ByteBuffer;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.Cryptor;
import org.cryptomator.cryptolib.api.FileContentCryptor;
import org.cryptomator.cryptolib.api.FileHeader;
import org.cryptomator.cryptolib.api.FileHeaderCryptor;
import org.cryptomator.cryptolib.api.FileNameCryptor;

/** The batch call over cryptolib's own cryptor, a chunk at a time, for {@code SIV_CTRMAC}. */
final class ChunkCryptor implements BatchCryptor {
  // The JDK's ciphers are fast on arrays, and SIV_CTRMAC needs each chunk to start a buffer.
  private record Chunks(ByteBuffer in, ByteBuffer out) {}

  private static final int ROOM = 33 << 10;
  private static final ThreadLocal<Chunks> CHUNKS =
      ThreadLocal.withInitial(
          () -> new Chunks(ByteBuffer.allocate(ROOM), ByteBuffer.allocate(ROOM)));

  private final Cryptor cryptor;

  ChunkCryptor(Cryptor cryptor) {
    this.cryptor = cryptor;
  }

  @Override
  public FileHeader newHeader(FileKind kind) {
    return fileHeaderCryptor().create();
  }

  @Override
  public FileHeader readHeader(ByteBuffer stored, FileKind kind) {
    return fileHeaderCryptor().decryptHeader(stored);
  }

  /** Never ends a file with an empty chunk: Cryptomator would show such a file as empty. */
  @Override
  public void seal(
      FileHeader header, long firstBlock, ByteBuffer plain, boolean last, ByteBuffer sealed) {
    FileContentCryptor contents = fileContentCryptor();
    Chunks chunks = CHUNKS.get();
    for (long index = firstBlock; plain.hasRemaining(); index++) {
      take(plain, contents.cleartextChunkSize(), chunks.in);
      contents.encryptChunk(chunks.in, chunks.out.clear(), index, header);
      sealed.put(chunks.out.flip());
    }
  }

  @Override
  public void open(FileHeader header, long firstBlock, ByteBuffer sealed, ByteBuffer plain) {
    FileContentCryptor contents = fileContentCryptor();
    Chunks chunks = CHUNKS.get();
    for (long index = firstBlock; sealed.hasRemaining(); index++) {
      take(sealed, contents.ciphertextChunkSize(), chunks.in);
      if (chunks.in.remaining() < contents.ciphertextChunkSize() - contents.cleartextChunkSize()) {
        throw new AuthenticationFailedException("A chunk is cut short");
      }
      contents.decryptChunk(chunks.in, chunks.out.clear(), index, header, true);
      plain.put(chunks.out.flip());
    }
  }

  @Override
  public FileContentCryptor fileContentCryptor() {
    return cryptor.fileContentCryptor();
  }

  @Override
  public FileHeaderCryptor fileHeaderCryptor() {
    return cryptor.fileHeaderCryptor();
  }

  @Override
  public FileNameCryptor fileNameCryptor() {
    return cryptor.fileNameCryptor();
  }

  @Override
  public boolean isDestroyed() {
    return cryptor.isDestroyed();
  }

  @Override
  public void destroy() {
    cryptor.destroy();
  }

  private static void take(ByteBuffer from, int most, ByteBuffer into) {
    int length = Math.min(most, from.remaining());
    into.clear().limit(length).put(0, from, from.position(), length);
    from.position(from.position() + length);
  }
}
