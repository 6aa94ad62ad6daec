package coffer.core.content;

import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import java.nio.ByteBuffer;
import org.cryptomator.cryptolib.api.FileHeader;

/** A header is encrypted once: the JDK refuses to repeat a GCM nonce, as cryptolib would ask. */
public record NewHeader(FileHeader header, ByteBuffer stored) {
  public static NewHeader make(BatchCryptor cryptor, FileKind kind) {
    FileHeader header = cryptor.newHeader(kind);
    return new NewHeader(header, cryptor.fileHeaderCryptor().encryptHeader(header));
  }

  /** Tells stored headers apart: in every mode, their last bytes are as good as random. */
  public static long mark(ByteBuffer header) {
    return header.getLong(header.limit() - Long.BYTES);
  }
}
