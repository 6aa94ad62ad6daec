package coffer.sgx;

import java.nio.ByteBuffer;
import java.security.SecureRandom;
import org.cryptomator.cryptolib.api.Cryptor;
import org.cryptomator.cryptolib.api.CryptorProvider;
import org.cryptomator.cryptolib.api.FileContentCryptor;
import org.cryptomator.cryptolib.api.FileHeader;
import org.cryptomator.cryptolib.api.FileHeaderCryptor;
import org.cryptomator.cryptolib.api.FileNameCryptor;
import org.cryptomator.cryptolib.api.Masterkey;

/** An unlocked sealed vault. It holds the name key; the content keys stay in the enclave. */
public final class SealedCryptor implements BatchCryptor {
  private final long session;
  private final Cryptor names;
  private final SealedHeaders headers;
  private final SealedBlocks blocks;

  SealedCryptor(long session, Masterkey nameKey) {
    this.session = session;
    this.names =
        CryptorProvider.forScheme(CryptorProvider.Scheme.SIV_GCM)
            .provide(nameKey, new SecureRandom());
    this.headers = new SealedHeaders(session);
    this.blocks = new SealedBlocks(session);
  }

  @Override
  public FileHeader newHeader(FileKind kind) {
    return headers.create(kind);
  }

  @Override
  public FileHeader readHeader(ByteBuffer stored, FileKind kind) {
    return headers.read(stored, kind);
  }

  @Override
  public void seal(
      FileHeader header, long firstBlock, ByteBuffer plain, boolean last, ByteBuffer sealed) {
    blocks.seal(header, firstBlock, plain, last, sealed);
  }

  @Override
  public void open(FileHeader header, long firstBlock, ByteBuffer sealed, ByteBuffer plain) {
    blocks.open(header, firstBlock, sealed, plain);
  }

  @Override
  public FileContentCryptor fileContentCryptor() {
    return blocks;
  }

  @Override
  public FileHeaderCryptor fileHeaderCryptor() {
    return headers;
  }

  @Override
  public FileNameCryptor fileNameCryptor() {
    return names.fileNameCryptor();
  }

  @Override
  public synchronized boolean isDestroyed() {
    return names.isDestroyed();
  }

  @Override
  public synchronized void destroy() {
    if (!names.isDestroyed()) {
      names.destroy();
      Native.lock(session);
    }
  }
}
