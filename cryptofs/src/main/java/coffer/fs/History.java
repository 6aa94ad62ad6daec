package coffer.fs;

import coffer.posix.Timestamp;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The old versions and deleted files that this device has kept of a vault, or that it shares. Paths
 * are from the top of the vault, and times are microseconds since 1970. One call runs at a time.
 */
public final class History {
  /** Why a version stopped being current. */
  public enum Cause {
    CHANGED,
    REPLACED,
    DELETED,
    /** A restore replaced or removed it. */
    RESTORED
  }

  /** How long and how much is kept. While it is off, nothing more is. */
  public record Quota(boolean on, int days, long bytes) {}

  /**
   * One version of a file or link.
   *
   * @param until when it stopped being current
   * @param deleted whether it is the last of a file that is gone
   * @param problem why it cannot be restored, if that shows without reading it
   * @param saved when it became current; its modification time if nothing says
   * @param savedBy the device that saved it, and {@code replacedBy} the one that ended it; null if
   *     that is not known
   * @param shared whether the vault has it, for every device
   */
  public record Version(
      String path,
      int number,
      long until,
      long modified,
      long size,
      Cause cause,
      boolean deleted,
      @Nullable String problem,
      long saved,
      @Nullable String savedBy,
      @Nullable String replacedBy,
      boolean shared) {
    public Version(
        String path,
        int number,
        long until,
        long modified,
        long size,
        Cause cause,
        boolean deleted,
        @Nullable String problem) {
      this(
          path, number, until, modified, size, cause, deleted, problem, modified, null, null,
          false);
    }
  }

  /**
   * Some versions, and the state of the whole history.
   *
   * @param since the earliest time that can be gone back to
   * @param remote whether the vault is on a remote store, from which nothing is kept that is
   *     deleted or replaced
   */
  public record Listing(
      Quota quota, long usedBytes, long since, List<Version> versions, boolean remote) {
    public Listing(Quota quota, long usedBytes, long since, List<Version> versions) {
      this(quota, usedBytes, since, versions, false);
    }
  }

  /**
   * What to restore: a version, or the path as it was at a time or in a snapshot. With none, a
   * file's last version, or the deleted files under a folder.
   *
   * @param to a new path in the vault, to leave the present one alone
   */
  public record Wish(
      String path,
      @Nullable Integer version,
      @Nullable Long at,
      @Nullable String to,
      @Nullable String snapshot) {
    public Wish(String path, @Nullable Integer version, @Nullable Long at, @Nullable String to) {
      this(path, version, at, to, null);
    }
  }

  /** The files that a restore would write and remove, by their paths. */
  public record Plan(List<String> written, List<String> removed, List<Failure> failures) {}

  /** A path that was left as it is. */
  public record Failure(String path, String problem) {}

  /**
   * What a restore did, in files.
   *
   * @param undoAt restoring to this time undoes it
   * @param incomplete whether some changes since the time asked for may not have been recorded
   */
  public record Restored(
      int written, int removed, List<Failure> failures, long undoAt, boolean incomplete) {}

  /** A request that cannot be met. Its message is for the user, and may hold a plain name. */
  public static final class Refusal extends IOException {
    private final boolean historyOff;

    public Refusal(String message) {
      this(message, false);
    }

    private Refusal(String message, boolean historyOff) {
      super(message);
      this.historyOff = historyOff;
    }

    /** Of a restore that could not be undone, since the history is off. */
    public static Refusal historyOff(String message) {
      return new Refusal(message, true);
    }

    public boolean isHistoryOff() {
      return historyOff;
    }
  }

  /** What stands behind this class. It is not for programs to call or to implement. */
  public interface Service {
    Listing list(String path) throws IOException;

    Restored restore(Wish wish, Runnable pulse) throws IOException;

    Plan plan(Wish wish, Runnable pulse) throws IOException;

    String storedPathOf(String path) throws IOException;

    Listing usage() throws IOException;

    Listing setQuota(Quota quota) throws IOException;

    Listing purge(String path, boolean shared) throws IOException;
  }

  private final Service service;

  public History(CryptoFileSystem fs) {
    service = fs.history();
  }

  public static long micros(Instant time) {
    return micros(new Timestamp(time.getEpochSecond(), time.getNano()));
  }

  public static long micros(Timestamp time) {
    return Math.clamp(time.seconds(), -(1L << 42), 1L << 42) * 1_000_000 + time.nanos() / 1000;
  }

  public static Instant instant(long micros) {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }

  /** The versions of a file, or of every file under a folder: by path, and then oldest first. */
  public Listing list(String path) throws IOException {
    return service.list(path);
  }

  /** {@code pulse} runs often, and may throw to end a restore that has changed nothing yet. */
  public Restored restore(Wish wish, Runnable pulse) throws IOException {
    return service.restore(wish, pulse);
  }

  /** What {@link #restore} would do. It reads all that, and changes nothing. */
  public Plan plan(Wish wish, Runnable pulse) throws IOException {
    return service.plan(wish, pulse);
  }

  /**
   * Where a file that is gone was last stored, relative to the vault. Fails with ENOENT if none
   * was.
   */
  public String storedPathOf(String path) throws IOException {
    return service.storedPathOf(path);
  }

  /** The quota and its use, without any versions. */
  public Listing usage() throws IOException {
    return service.usage();
  }

  /** Drops at once what no longer fits. */
  public Listing setQuota(Quota quota) throws IOException {
    return service.setQuota(quota);
  }

  /** Deletes the versions at and under a path for good; from the top, every trace of them. */
  public Listing purge(String path) throws IOException {
    return service.purge(path, true);
  }

  /** The same, but for the shared history. */
  public Listing purgeOwn(String path) throws IOException {
    return service.purge(path, false);
  }
}
