package coffer.vault;

import java.nio.ByteBuffer;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.Cryptor;
import org.cryptomator.cryptolib.api.FileContentCryptor;
import org.cryptomator.cryptolib.api.FileHeader;
import org.cryptomator.cryptolib.api.FileHeaderCryptor;

/** The batch call over cryptolib's own cryptor, a chunk at a time, for {@code SIV_CTRMAC}. */
final class ChunkCryptor extends CryptomatorCryptor {
  // The JDK's ciphers are fast on arrays, and SIV_CTRMAC needs each chunk to start a buffer.
  private record Chunks(ByteBuffer in, ByteBuffer out) {}

  private static final int ROOM = 33 << 10;
  private static final ThreadLocal<Chunks> CHUNKS =
      ThreadLocal.withInitial(
          () -> new Chunks(ByteBuffer.allocate(ROOM), ByteBuffer.allocate(ROOM)));

  ChunkCryptor(Cryptor cryptor) {
    super(cryptor);
  }

  @Override
  public void seal(
      FileHeader header, long firstBlock, ByteBuffer plain, boolean last, ByteBuffer sealed) {
    FileContentCryptor contents = fileContentCryptor();
    Chunks chunks = CHUNKS.get();
    for (long index = firstBlock; plain.hasRemaining(); index++) {
      chunks.in.clear().put(take(plain, contents.cleartextChunkSize())).flip();
      contents.encryptChunk(chunks.in, chunks.out.clear(), index, header);
      sealed.put(chunks.out.flip());
    }
  }

  @Override
  public void open(FileHeader header, long firstBlock, ByteBuffer sealed, ByteBuffer plain) {
    FileContentCryptor contents = fileContentCryptor();
    Chunks chunks = CHUNKS.get();
    for (long index = firstBlock; sealed.hasRemaining(); index++) {
      chunks.in.clear().put(take(sealed, contents.ciphertextChunkSize())).flip();
      if (chunks.in.remaining() < contents.ciphertextChunkSize() - contents.cleartextChunkSize()) {
        throw new AuthenticationFailedException("A chunk is cut short");
      }
      contents.decryptChunk(chunks.in, chunks.out.clear(), index, header, true);
      plain.put(chunks.out.flip());
    }
  }

  @Override
  public FileHeaderCryptor fileHeaderCryptor() {
    return cryptolib.fileHeaderCryptor();
  }

  @Override
  public void destroy() {
    cryptolib.destroy();
  }
}
