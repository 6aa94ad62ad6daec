package coffer.vault;

import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import java.nio.ByteBuffer;
import org.cryptomator.cryptolib.api.Cryptor;
import org.cryptomator.cryptolib.api.FileContentCryptor;
import org.cryptomator.cryptolib.api.FileHeader;
import org.cryptomator.cryptolib.api.FileNameCryptor;

/**
 * What format 8's two ciphers share. Neither ends a file with an empty chunk: Cryptomator would
 * show such a file as empty.
 */
abstract class CryptomatorCryptor implements BatchCryptor {
  final Cryptor cryptolib;

  CryptomatorCryptor(Cryptor cryptolib) {
    this.cryptolib = cryptolib;
  }

  @Override
  public FileHeader newHeader(FileKind kind) {
    return fileHeaderCryptor().create();
  }

  @Override
  public FileHeader readHeader(ByteBuffer stored, FileKind kind) {
    return fileHeaderCryptor().decryptHeader(stored);
  }

  /** With {@link GcmCryptor} it is good for its sizes only: it takes none of those headers. */
  @Override
  public FileContentCryptor fileContentCryptor() {
    return cryptolib.fileContentCryptor();
  }

  @Override
  public FileNameCryptor fileNameCryptor() {
    return cryptolib.fileNameCryptor();
  }

  @Override
  public boolean isDestroyed() {
    return cryptolib.isDestroyed();
  }

  static ByteBuffer take(ByteBuffer from, int most) {
    ByteBuffer part = from.slice(from.position(), Math.min(most, from.remaining()));
    from.position(from.position() + part.remaining());
    return part;
  }
}
