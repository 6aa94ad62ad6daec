package coffer.core.content;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A stored file's bytes as they are before a write. */
public interface StoredBytes {
  /** Fills a direct buffer, unless the file ends first. */
  void read(ByteBuffer into, long offset) throws IOException;
}
