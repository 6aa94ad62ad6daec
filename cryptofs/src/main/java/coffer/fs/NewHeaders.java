package coffer.fs;

import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.cryptomator.cryptolib.api.FileHeader;
import org.jspecify.annotations.Nullable;

/**
 * Headers for new files, made and logged in batches before they are used. So the next mount can
 * tell this device's torn files from a sync client's, and no file waits for the disk for that.
 */
final class NewHeaders {
  /** A header is encrypted once: the JDK refuses to repeat a GCM nonce, as cryptolib would ask. */
  record Made(FileHeader header, ByteBuffer stored) {}

  private static final int FIRST_BATCH = 32;
  private static final int LARGEST_BATCH = 4096;

  private final BatchCryptor cryptor;
  // All guarded by this. The stock is good only under the segment that lists it.
  private final Deque<Made> stock = new ArrayDeque<>();
  private @Nullable UndoSegment listing;
  private int batch;

  NewHeaders(BatchCryptor cryptor) {
    this.cryptor = cryptor;
  }

  /** Tells stored headers apart: in every mode, their last bytes are as good as random. */
  static long mark(ByteBuffer header) {
    return header.getLong(header.limit() - Long.BYTES);
  }

  Made make(FileKind kind) {
    FileHeader header = cryptor.newHeader(kind);
    return new Made(header, cryptor.fileHeaderCryptor().encryptHeader(header));
  }

  synchronized Made take(UndoSegment segment) throws IOException {
    if (!segment.equals(listing) || (!stock.isEmpty() && !cryptor.isCurrent(stock.peek().header))) {
      stock.clear();
      listing = segment;
      batch = FIRST_BATCH;
    }
    if (stock.isEmpty()) {
      Deque<Made> made = new ArrayDeque<>();
      ByteBuffer marks = ByteBuffer.allocate(batch * Long.BYTES);
      while (marks.hasRemaining()) {
        made.add(make(FileKind.CONTENTS));
        marks.putLong(mark(made.getLast().stored));
      }
      segment.append(UndoSegment.Type.NEW_HEADERS, 0, ByteBuffer.allocate(0), 0, marks.flip());
      segment.sync();
      stock.addAll(made);
      batch = Math.min(2 * batch, LARGEST_BATCH);
    }
    return stock.remove();
  }
}
