package coffer.core.integrity;

import coffer.core.content.Buffers;
import coffer.fs.DamageException;
import coffer.fs.ExtendedAttributes;
import coffer.journal.Attributes;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import coffer.sgx.internal.Messages;
import java.nio.ByteBuffer;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;

/** Extended attributes as records hold them: a sealed file of one block. */
public record SealedAttributes(BatchCryptor cryptor) {
  ByteBuffer seal(ExtendedAttributes plain) {
    if (plain.isEmpty()) {
      return Attributes.NONE.extended();
    }
    FileHeader header = cryptor.newHeader(FileKind.JOURNAL);
    ByteBuffer stored = Buffers.stored().put(cryptor.fileHeaderCryptor().encryptHeader(header));
    cryptor.seal(header, 0, Buffers.plain().put(plain.toBytes()).flip(), true, stored);
    return ByteBuffer.allocate(stored.position()).put(stored.flip()).flip().asReadOnlyBuffer();
  }

  /** {@code storedPath} is that of the file which they are of. */
  public ExtendedAttributes open(ByteBuffer sealed, String storedPath) throws DamageException {
    if (!sealed.hasRemaining()) {
      return ExtendedAttributes.NONE;
    }
    int start = cryptor.fileHeaderCryptor().headerSize();
    ByteBuffer stored = Buffers.stored().put(sealed.duplicate()).flip();
    ByteBuffer plain = Buffers.plain();
    try {
      FileHeader header = cryptor.readHeader(stored.slice(0, start), FileKind.JOURNAL);
      cryptor.open(header, 0, stored.position(start), plain);
    } catch (AuthenticationFailedException
        | IllegalArgumentException
        | IndexOutOfBoundsException _) {
      throw unreadable(storedPath);
    }
    return ExtendedAttributes.parse(plain.flip()).orElseThrow(() -> unreadable(storedPath));
  }

  private static DamageException unreadable(String storedPath) {
    return new DamageException(storedPath, Messages.get("attributes.damaged"));
  }
}
