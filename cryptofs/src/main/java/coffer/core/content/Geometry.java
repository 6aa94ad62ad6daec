package coffer.core.content;

import org.cryptomator.cryptolib.api.Cryptor;
import org.cryptomator.cryptolib.api.FileContentCryptor;

/** Where a file's plain bytes lie in its stored form. */
public final class Geometry {
  /** Where a sealed vault's stored header has the file's id. */
  public static final int FILE_ID = 24;

  public final int header;
  public final int block;
  public final int storedBlock;
  private final FileContentCryptor contents;

  public Geometry(Cryptor cryptor) {
    contents = cryptor.fileContentCryptor();
    header = cryptor.fileHeaderCryptor().headerSize();
    block = contents.cleartextChunkSize();
    storedBlock = contents.ciphertextChunkSize();
  }

  public long offsetOfBlock(long index) {
    return header + index * storedBlock;
  }

  /** How many blocks a stored file has, with its last one. */
  public long blocks(long stored) {
    return Math.ceilDiv(Math.max(0, stored - header), storedBlock);
  }

  public int sizeOfBlock(long index, long stored) {
    return (int) Math.min(storedBlock, stored - offsetOfBlock(index));
  }

  public long storedSize(long size) {
    return header + contents.ciphertextSize(size);
  }

  /** Whether a whole file can have this stored size. Some writers end on an empty block. */
  public boolean isPossible(long stored) {
    return stored >= header
        && (storedSize(nearestSize(stored)) == stored
            || (stored - header) % storedBlock == storedBlock - block);
  }

  /** The plain size. A cut file never passes for an empty one, which no program would open. */
  public long size(long stored) {
    return isPossible(stored) ? nearestSize(stored) : Math.max(1, nearestSize(stored));
  }

  private long nearestSize(long stored) {
    long body = Math.max(0, stored - header);
    return body / storedBlock * block + Math.max(0, body % storedBlock - (storedBlock - block));
  }
}
