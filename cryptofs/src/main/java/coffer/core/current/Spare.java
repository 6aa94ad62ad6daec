package coffer.core.current;

import coffer.fs.Kind;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.nio.ByteBuffer;

/**
 * A copy of the stored file under one name, or a hard link to it.
 *
 * @param copy the number that its copy is called by; zero for a link, which goes by its inode
 * @param mark that of its header
 * @param stored the stored file, when it was last found to be the same
 * @param mode that of the stored file, and {@code modified} its time
 * @param saved when this device saved it, in microseconds since 1970; zero if it did not
 * @param outdated whether this device has changed the file since, and kept this version
 */
public record Spare(
    long copy,
    Kind kind,
    long mark,
    Stamp stored,
    int mode,
    Timestamp modified,
    long saved,
    boolean outdated) {
  /** What tells that a file has not been written. */
  public record Stamp(long inode, long size, Timestamp modified, Timestamp changed) {
    static Stamp of(Stat stat) {
      return new Stamp(stat.inode(), stat.size(), stat.modified(), stat.changed());
    }

    /** Renaming or linking it moves only its change time. */
    boolean isNear(Stamp other) {
      return inode == other.inode && size == other.size && modified.equals(other.modified);
    }
  }

  boolean isLink() {
    return copy == 0;
  }

  Spare asOutdated() {
    return new Spare(copy, kind, mark, stored, mode, modified, saved, true);
  }

  static Spare from(ByteBuffer in) {
    return new Spare(
        in.getLong(),
        in.get() == 0 ? Kind.FILE : Kind.LINK,
        in.getLong(),
        new Stamp(in.getLong(), in.getLong(), time(in), time(in)),
        in.getInt(),
        time(in),
        in.getLong(),
        in.get() != 0);
  }

  byte[] toBytes() {
    ByteBuffer out = ByteBuffer.allocate(82).putLong(copy).put((byte) (kind == Kind.FILE ? 0 : 1));
    out.putLong(mark).putLong(stored.inode).putLong(stored.size);
    put(put(out, stored.modified), stored.changed).putInt(mode);
    return put(out, modified).putLong(saved).put((byte) (outdated ? 1 : 0)).array();
  }

  private static Timestamp time(ByteBuffer in) {
    return new Timestamp(in.getLong(), in.getInt());
  }

  private static ByteBuffer put(ByteBuffer out, Timestamp time) {
    return out.putLong(time.seconds()).putInt((int) time.nanos());
  }
}
