package coffer.core.content;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Follows every block that is read or written in one stored file, and may refuse a read. */
public interface BlockVerifier {
  /** A file has been loaded, of which only the header and the last block are known so far. */
  void loaded(ByteBuffer headerAndTail, long newSize);

  /** Checks authentic whole blocks that were read, before anybody sees them. */
  void verify(ByteBuffer stored, long first) throws IOException;

  /** Stored bytes have been written, from the start of the file or of a block. */
  void wrote(ByteBuffer stored, long offset);

  /** Follows each write that reaches the end. */
  void resized(long newSize);
}
