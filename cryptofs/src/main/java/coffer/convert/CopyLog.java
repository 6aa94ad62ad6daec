package coffer.convert;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import coffer.posix.Descriptor;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.internal.Messages;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/**
 * What earlier runs wrote and verified, as hashes of inode numbers, sizes and times: no names.
 * Losing any of it is safe. A copy that it does not know is compared byte by byte, and kept.
 */
final class CopyLog implements Closeable {
  private static final Duration COMMIT_EVERY = Duration.ofSeconds(10);
  private static final int BATCH = 8192;

  private final Path path;
  private final FileChannel file;
  private final Descriptor newVault;
  private final Set<Long> known = new HashSet<>();
  private final Set<Long> writtenNow = new HashSet<>();
  // Verified, but perhaps not on the disk yet: a power cut must not leave them vouched for.
  private final ByteBuffer pending = ByteBuffer.allocate(BATCH * Long.BYTES);
  private long committed = System.nanoTime();

  CopyLog(Path path, Descriptor newVault) throws IOException {
    this.path = path;
    this.newVault = newVault;
    file = FileChannel.open(path, CREATE, READ, WRITE);
    ByteBuffer marks = ByteBuffer.allocate(pending.capacity());
    while (file.read(marks) >= 0) {
      for (marks.flip(); marks.remaining() >= Long.BYTES; ) {
        known.add(marks.getLong());
      }
      marks.compact();
    }
    file.position(file.position() - marks.position()); // Over a torn one.
  }

  /** Whether some run made this, and unless it is a folder, nobody has changed it since. */
  boolean isOurs(Stat copy) {
    return known.contains(ownership(copy));
  }

  /** The same, for this run alone. */
  boolean isWrittenNow(Stat copy) {
    return writtenNow.contains(ownership(copy));
  }

  void wrote(Stat copy) {
    writtenNow.add(ownership(copy));
  }

  void claim(Stat copy) throws IOException {
    if (known.add(ownership(copy))) {
      append(ByteBuffer.allocate(Long.BYTES).putLong(ownership(copy)));
    }
  }

  /** Whether the two were found equal, and neither has changed since. */
  boolean isVerified(Stat original, Stat copy) {
    return known.contains(equality(original, copy));
  }

  void verified(Stat original, Stat copy) throws IOException {
    if (known.add(equality(original, copy))) {
      pending.putLong(equality(original, copy));
    }
    if (!pending.hasRemaining() || System.nanoTime() - committed > COMMIT_EVERY.toNanos()) {
      commit();
    }
  }

  /** Makes the new vault durable. */
  void commit() throws IOException {
    newVault.syncFileSystem();
    append(pending);
    committed = System.nanoTime();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private void append(ByteBuffer marks) throws IOException {
    try {
      for (marks.flip(); marks.hasRemaining(); ) {
        file.write(marks);
      }
    } catch (IOException e) {
      throw new IOException(Messages.get("log.unwritable", e.getMessage(), path), e);
    }
    marks.clear();
  }

  /** Leaves out the change time, which moving the copy into place sets. */
  private static long ownership(Stat copy) {
    return copy.isDirectory()
        ? Hashing.sha256().hashLong(copy.lastingInode()).asLong()
        : put(Hashing.sha256().newHasher(), copy, copy.modified()).hash().asLong();
  }

  private static long equality(Stat original, Stat copy) {
    Hasher hasher = put(Hashing.sha256().newHasher(), original, original.changed());
    return put(hasher, copy, copy.changed()).hash().asLong();
  }

  private static Hasher put(Hasher hasher, Stat stat, Timestamp time) {
    return hasher
        .putLong(stat.lastingInode())
        .putLong(stat.size())
        .putLong(time.seconds())
        .putLong(time.nanos());
  }
}
