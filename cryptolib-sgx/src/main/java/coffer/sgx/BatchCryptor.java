package coffer.sgx;

import java.nio.ByteBuffer;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.Cryptor;
import org.cryptomator.cryptolib.api.FileHeader;

/**
 * A cryptor that seals and opens a run of consecutive blocks in one call.
 *
 * <p>Both calls take direct buffers, consume all of the input and advance the output. The output
 * needs room for the run rounded up to whole blocks, and one block more.
 */
public interface BatchCryptor extends Cryptor {
  /** The most blocks in one run. */
  int MAX_RUN_BLOCKS = 64;

  FileHeader newHeader(FileKind kind);

  FileHeader readHeader(ByteBuffer stored, FileKind kind) throws AuthenticationFailedException;

  /** Whether there is a key to write under. A device that has been revoked has none. */
  default boolean canWrite() {
    return true;
  }

  /**
   * Whether more may be sealed under this header. If not, someone who has been shut out holds its
   * key, and the file has to be sealed anew before it changes. Cheap enough for every write.
   */
  default boolean isCurrent(FileHeader header) {
    return true;
  }

  /**
   * Seals {@code plain}, which has to be whole blocks unless the run ends the file.
   *
   * @param last whether the run ends the file
   */
  void seal(FileHeader header, long firstBlock, ByteBuffer plain, boolean last, ByteBuffer sealed);

  /**
   * Opens a run; if it fails, nothing in {@code plain} may be used.
   *
   * @throws MissingKeyException if the file may be whole, but not for this device to read
   */
  void open(FileHeader header, long firstBlock, ByteBuffer sealed, ByteBuffer plain)
      throws AuthenticationFailedException;
}
