package coffer.core.content;

import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import com.google.common.primitives.Bytes;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;

/** Seals a few bytes like a file of one block, for keeping outside the vault's folder. */
public record Boxes(BatchCryptor cryptor) {
  public byte[] seal(byte[] plain) {
    FileHeader header = cryptor.newHeader(FileKind.CONTENTS);
    return Bytes.concat(
        bytes(cryptor.fileHeaderCryptor().encryptHeader(header)),
        bytes(cryptor.fileContentCryptor().encryptChunk(ByteBuffer.wrap(plain), 0, header)));
  }

  /** Empty if it is of an epoch that has not arrived, or is no box. */
  public Optional<byte[]> open(byte[] box) {
    try {
      ByteBuffer stored = ByteBuffer.wrap(box);
      FileHeader header = cryptor.readHeader(stored, FileKind.CONTENTS);
      stored.position(cryptor.fileHeaderCryptor().headerSize());
      return Optional.of(bytes(cryptor.fileContentCryptor().decryptChunk(stored, 0, header, true)));
    } catch (AuthenticationFailedException | IllegalArgumentException _) {
      return Optional.empty();
    }
  }

  /** Whether the epoch of a box that opens is still in use. */
  public boolean isCurrent(byte[] box) {
    return cryptor.isCurrent(cryptor.readHeader(ByteBuffer.wrap(box), FileKind.CONTENTS));
  }

  private static byte[] bytes(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return bytes;
  }
}
