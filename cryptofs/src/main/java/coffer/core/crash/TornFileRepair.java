package coffer.core.crash;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.core.content.Operation;
import coffer.core.content.Step;
import coffer.core.crash.Crash.Suspect;
import coffer.core.crash.UndoSegment.Saved;
import coffer.core.store.Storage;
import coffer.posix.Descriptor;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import coffer.sgx.MissingKeyException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.NavigableMap;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;
import org.jspecify.annotations.Nullable;

/**
 * Makes one file that a crash may have torn readable again. It writes only over blocks that do not
 * authenticate, so it can be interrupted and run again.
 */
final class TornFileRepair {
  private final Storage storage;
  private final BatchCryptor cryptor;
  private final Geometry geometry;
  private final Descriptor reading;
  private final Operation<Descriptor> writing;
  private final Step beforeCutting;
  private final int storedBlock;

  /**
   * A file that is whole is never opened for writing, which would wake a sync client.
   *
   * @param beforeCutting run if whole blocks that follow a torn one are to be cut off with it
   */
  TornFileRepair(
      Storage storage, Descriptor reading, Operation<Descriptor> writing, Step beforeCutting) {
    this.beforeCutting = beforeCutting;
    this.storage = storage;
    this.cryptor = storage.format.cryptor();
    this.geometry = storage.geometry;
    this.reading = reading;
    this.writing = writing;
    this.storedBlock = geometry.storedBlock;
  }

  /** Fails with a {@link MissingKeyException}, having changed nothing, if it cannot judge. */
  void mend(Suspect suspect) throws IOException {
    long openEnd = suspect.openEnd;
    NavigableMap<Long, Saved> saved = suspect.blocks;
    if (!(header() instanceof FileHeader header)) {
      return;
    }
    for (Saved block : saved.headMap(openEnd).values()) {
      if (authenticLength(header, block.index()) != storedBlock) {
        put(block.index(), block.read(Buffers.stored()), false);
      }
    }
    for (long index = openEnd; index != Long.MAX_VALUE; index++) {
      int length = authenticLength(header, index);
      if (length == storedBlock) {
        continue;
      }
      if (length >= 0) {
        return;
      }
      if (suspect.emptied) {
        empty();
        return;
      }
      Saved block = saved.get(index);
      if (block == null || block.size() < storedBlock) {
        if (block == null && hasWholeBlockAfter(header, index)) {
          beforeCutting.run();
        }
        put(index, block == null ? emptyEnd(header, index) : block.read(Buffers.stored()), true);
        return;
      }
      put(index, block.read(Buffers.stored()), false);
    }
  }

  /** Whether it has a block that the log has too, and that does not authenticate. */
  boolean isTorn(Suspect suspect) throws IOException {
    long size = reading.place().stat().size();
    FileHeader header = header();
    for (long index : suspect.blocks.keySet()) {
      if (header != null
          && geometry.offsetOfBlock(index) < size
          && authenticLength(header, index) < 0) {
        return true;
      }
    }
    return false;
  }

  private @Nullable FileHeader header() throws IOException {
    ByteBuffer stored = reading.readAt(0, geometry.header, Buffers.stored());
    try {
      return cryptor.readHeader(stored, FileKind.CONTENTS);
    } catch (AuthenticationFailedException | IllegalArgumentException _) {
      return null; // A header is written in one piece, so this is damage.
    }
  }

  /** Negative if the block does not authenticate. Below a whole block, it ends the file. */
  private int authenticLength(FileHeader header, long index) throws IOException {
    long offset = geometry.offsetOfBlock(index);
    ByteBuffer stored = reading.readAt(offset, storedBlock, Buffers.stored());
    int length = stored.limit();
    if (length == 0) {
      return geometry.isPossible(offset) && reading.place().stat().size() == offset ? 0 : -1;
    }
    try {
      cryptor.open(header, index, stored, Buffers.plain());
      return length;
    } catch (MissingKeyException e) {
      throw e;
    } catch (AuthenticationFailedException _) {
      return -1;
    }
  }

  private boolean hasWholeBlockAfter(FileHeader header, long index) throws IOException {
    long size = reading.place().stat().size();
    for (long next = index + 1; geometry.offsetOfBlock(next) < size; next++) {
      if (authenticLength(header, next) > 0) {
        return true;
      }
    }
    return false;
  }

  private ByteBuffer emptyEnd(FileHeader header, long index) {
    ByteBuffer stored = Buffers.stored();
    cryptor.seal(header, index, Buffers.plain().limit(0), true, stored);
    return stored.flip();
  }

  private void put(long index, ByteBuffer block, boolean ends) throws IOException {
    long offset = geometry.offsetOfBlock(index);
    try (Descriptor file = writing.run()) {
      if (ends) { // First, since on a full disk that makes the room.
        file.truncate(offset + block.limit());
      }
      file.write(block, offset);
    }
  }

  void empty() throws IOException {
    try (Descriptor file = writing.run()) {
      file.truncate(0);
      storage.unguarded(FileKind.CONTENTS, file, () -> "").create(ByteBuffer.allocate(0));
    }
  }
}
