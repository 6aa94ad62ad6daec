package coffer.fs;

import org.cryptomator.cryptolib.api.Cryptor;
import org.cryptomator.cryptolib.api.FileContentCryptor;

/** Where a file's plain bytes lie in its stored form. */
final class Geometry {
  final int header;
  final int block;
  final int storedBlock;
  private final FileContentCryptor contents;

  Geometry(Cryptor cryptor) {
    contents = cryptor.fileContentCryptor();
    header = cryptor.fileHeaderCryptor().headerSize();
    block = contents.cleartextChunkSize();
    storedBlock = contents.ciphertextChunkSize();
  }

  long offsetOfBlock(long index) {
    return header + index * storedBlock;
  }

  /** How many blocks a stored file has, with its last one. */
  long blocks(long stored) {
    return Math.ceilDiv(Math.max(0, stored - header), storedBlock);
  }

  int sizeOfBlock(long index, long stored) {
    return (int) Math.min(storedBlock, stored - offsetOfBlock(index));
  }

  long storedSize(long size) {
    return header + contents.ciphertextSize(size);
  }

  /** Whether a whole file can have this stored size. Some writers end on an empty block. */
  boolean isPossible(long stored) {
    return stored >= header
        && (storedSize(nearestSize(stored)) == stored
            || (stored - header) % storedBlock == storedBlock - block);
  }

  /** The plain size. A cut file never passes for an empty one, which no program would open. */
  long size(long stored) {
    return isPossible(stored) ? nearestSize(stored) : Math.max(1, nearestSize(stored));
  }

  private long nearestSize(long stored) {
    long body = Math.max(0, stored - header);
    return body / storedBlock * block + Math.max(0, body % storedBlock - (storedBlock - block));
  }
}
