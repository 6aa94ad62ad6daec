package coffer.core.content;

import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.cryptomator.cryptolib.api.FileHeader;

/** Runs each change of one stored file, so that it can first prepare for a crash. */
public interface WriteGuard {

  /** Work that gives the backing file a header. */
  interface Beginning {
    void run(FileHeader header, ByteBuffer stored) throws IOException;
  }

  /** Guards nothing, as suits a file that is only read, or written once and in one piece. */
  record None(BatchCryptor cryptor, boolean mayBeTorn) implements WriteGuard {
    @Override
    public void create(FileKind kind, boolean reset, Beginning step) throws IOException {
      NewHeader made = NewHeader.make(cryptor, kind);
      step.run(made.header(), made.stored());
    }
  }

  /** The file has been read afresh, and may be another version now. */
  default void loaded(ByteBuffer storedHeader) {}

  /** Runs a step that fills an empty file, or empties one whose header may be unreadable. */
  void create(FileKind kind, boolean reset, Beginning step) throws IOException;

  /** Runs a step that writes the blocks from {@code first} up to {@code limit}. */
  default void write(StoredBytes old, long size, long first, long limit, Step step)
      throws IOException {
    step.run();
  }

  /** Saves blocks for a later {@link #write}, which waits for the disk once for all of them. */
  default void prepare(StoredBytes old, long size, long first, long limit) throws IOException {}

  /** Whether writing these blocks now would not wait for the disk. */
  default boolean isReadyFor(long first, long limit) {
    return false;
  }

  /** Whether the log's disk takes longer to sync than it takes to read a block twice. */
  default boolean waitsForDisk() {
    return false;
  }

  /** Runs a step that makes the file end with {@code end} as block {@code index}. */
  default void cut(long index, ByteBuffer end, Step step) throws IOException {
    step.run();
  }

  /** Before a sync, which later writes must not harm. Returns what {@link #synced} takes. */
  default long uncover() {
    return 0;
  }

  /** Keeps a later mount from taking damage to this file for a torn write. */
  default void synced(long since) {}

  /** A write has failed, and so has putting back what it tore. */
  default void leftTorn() {}

  /** Whether damage may be an interrupted write that is yet to be mended. */
  boolean mayBeTorn();
}
