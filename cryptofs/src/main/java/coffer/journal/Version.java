package coffer.journal;

import coffer.sgx.FileKind;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One state of a stored file. Nobody without the key can make a second block with a nonce that has
 * been used, so the nonces say which version of each block it has.
 *
 * <p>The blocks that one call sealed share the first eight bytes of their nonces: that run's mark.
 */
public final class Version {
  public static final int BLOCK = 32_768;

  private final FileKind kind;
  private final long fileId;
  private final long size;
  private final long[] starts;
  private final long[] marks;
  private final String directoryId;
  private volatile long digest; // Zero until it is asked for.

  /**
   * Keeps both arrays.
   *
   * @param starts the first block of each run, ascending from zero
   * @param marks no two neighbours alike
   * @param directoryId empty unless this is the file that holds one
   */
  public Version(
      FileKind kind, long fileId, long size, long[] starts, long[] marks, String directoryId) {
    this.kind = kind;
    this.fileId = fileId;
    this.size = size;
    this.starts = starts;
    this.marks = marks;
    this.directoryId = directoryId;
  }

  public FileKind kind() {
    return kind;
  }

  /** The first eight bytes of the random id in its header. */
  public long fileId() {
    return fileId;
  }

  /** In plain bytes. */
  public long size() {
    return size;
  }

  public String directoryId() {
    return directoryId;
  }

  public int runs() {
    return starts.length;
  }

  public long start(int run) {
    return starts[run];
  }

  public long mark(int run) {
    return marks[run];
  }

  /** The block after a run's last. */
  public long end(int run) {
    return run + 1 < starts.length ? starts[run + 1] : size / BLOCK + 1;
  }

  /** Whether it has a block with this index and mark. */
  public boolean has(long block, long mark) {
    return block <= size / BLOCK && markOf(block) == mark;
  }

  public long markOf(long block) {
    int found = Arrays.binarySearch(starts, block);
    return marks[found >= 0 ? found : -found - 2];
  }

  /** Whether this has every block of a run of {@code other}. */
  boolean contains(Version other, int run) {
    int found = Arrays.binarySearch(starts, other.starts[run]);
    int own = found >= 0 ? found : -found - 2;
    return fileId == other.fileId && marks[own] == other.marks[run] && end(own) >= other.end(run);
  }

  /** Names it where no record does yet. Never zero. */
  public long digest() {
    if (digest == 0) {
      digest = hash();
    }
    return digest;
  }

  private long hash() {
    Hasher hasher = Hashing.sha256().newHasher();
    hasher.putLong(Long.reverseBytes(fileId)).putLong(Long.reverseBytes(size));
    for (int run = 0; run < starts.length; run++) {
      hasher.putLong(Long.reverseBytes(starts[run])).putLong(Long.reverseBytes(marks[run]));
    }
    return Long.reverseBytes(hasher.hash().asLong()) | 1;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Version version
        && fileId == version.fileId
        && size == version.size
        && kind == version.kind
        && Arrays.equals(marks, version.marks)
        && Arrays.equals(starts, version.starts);
  }

  @Override
  public int hashCode() {
    return Long.hashCode(fileId) ^ Arrays.hashCode(marks);
  }
}
