package coffer.core.crash;

import coffer.core.content.NewHeader;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Headers for new files, made and logged in batches before they are used. So the next mount can
 * tell this device's torn files from a sync client's, and no file waits for the disk for that.
 */
final class NewHeaders {
  private static final int FIRST_BATCH = 32;
  private static final int LARGEST_BATCH = 4096;

  private final BatchCryptor cryptor;
  // All guarded by this. The stock is good only under the segment that lists it.
  private final Deque<NewHeader> stock = new ArrayDeque<>();
  private @Nullable UndoSegment listing;
  private int batch;

  NewHeaders(BatchCryptor cryptor) {
    this.cryptor = cryptor;
  }

  NewHeader make(FileKind kind) {
    return NewHeader.make(cryptor, kind);
  }

  synchronized NewHeader take(UndoSegment segment) throws IOException {
    if (!segment.equals(listing)
        || (!stock.isEmpty() && !cryptor.isCurrent(stock.peek().header()))) {
      stock.clear();
      listing = segment;
      batch = FIRST_BATCH;
    }
    if (stock.isEmpty()) {
      Deque<NewHeader> made = new ArrayDeque<>();
      ByteBuffer marks = ByteBuffer.allocate(batch * Long.BYTES);
      while (marks.hasRemaining()) {
        made.add(make(FileKind.CONTENTS));
        marks.putLong(NewHeader.mark(made.getLast().stored()));
      }
      segment.append(UndoSegment.Type.NEW_HEADERS, 0, ByteBuffer.allocate(0), 0, marks.flip());
      segment.sync();
      stock.addAll(made);
      batch = Math.min(2 * batch, LARGEST_BATCH);
    }
    return stock.remove();
  }
}
