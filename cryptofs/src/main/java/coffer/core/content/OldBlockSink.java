package coffer.core.content;

/** Keeps the blocks of an open file that a write replaces. No call fails the write. */
public interface OldBlockSink {
  /** The blocks from {@code first} up to {@code limit} are about to go. */
  void save(StoredBytes old, long first, long limit);

  /** The last block is about to be sealed anew, with more after all that it holds. */
  void growing(StoredBytes old, long last);

  /** The open file is about to go on in another backing file. */
  void leaveBase();

  /** No more blocks will be offered. */
  void end();
}
