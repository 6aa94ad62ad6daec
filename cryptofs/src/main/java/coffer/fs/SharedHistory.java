package coffer.fs;

import coffer.sgx.Board;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What all devices know of a sealed vault's past: its snapshots, any earlier moment, and how much
 * of that the vault keeps. Times are microseconds since 1970. A request that cannot be met fails
 * with a {@link History.Refusal}.
 */
public abstract class SharedHistory {
  /**
   * Whether replaced versions are kept in the vault, within what; and how long signed changes are.
   */
  public record Setting(boolean on, int days, long bytes, int auditDays) {
    /** What a board calls it. */
    public static final String NAME = "history";

    private static final int SIZE = 17;
    private static final int MOST_DAYS = 36_500;

    /** As a board sets it. Empty for anything else, or anything out of range. */
    public static Optional<Setting> decode(byte[] value) {
      ByteBuffer in = ByteBuffer.wrap(value);
      return value.length < SIZE
          ? Optional.empty()
          : Optional.of(new Setting(in.get() != 0, in.getInt(), in.getLong(), in.getInt()))
              .filter(read -> isDays(read.days) && isDays(read.auditDays) && read.bytes > 0);
    }

    /** Empty until the board has decided on one. Of several at once, each part keeps the most. */
    public static Optional<Setting> decidedBy(Board board) {
      return board.setting(NAME).stream()
          .flatMap(value -> decode(value).stream())
          .reduce(Setting::longest);
    }

    /** In each part, what keeps more. */
    public Setting longest(Setting other) {
      return new Setting(
          on || other.on,
          Math.max(days, other.days),
          Math.max(bytes, other.bytes),
          Math.max(auditDays, other.auditDays));
    }

    public byte[] encode() {
      ByteBuffer out = ByteBuffer.allocate(SIZE).put((byte) (on ? 1 : 0));
      return out.putInt(days).putLong(bytes).putInt(auditDays).array();
    }

    private static boolean isDays(int days) {
      return days >= 1 && days <= MOST_DAYS;
    }
  }

  /**
   * Something that the user should know, for as long as it is listed.
   *
   * @param confirmable whether {@link SharedHistory#confirm} ends it
   * @param burst null unless it tells of one
   */
  public record Notice(long time, String problem, boolean confirmable, @Nullable Burst burst) {
    public Notice(long time, String problem) {
      this(time, problem, false, null);
    }

    /** Of a loss of history, which {@link SharedHistory#confirm} agrees to. */
    public static Notice toConfirm(long time, String problem) {
      return new Notice(time, problem, true, null);
    }
  }

  /**
   * Another device has rewritten or deleted many files at once.
   *
   * @param device its name and short id
   * @param began in ISO 8601
   * @param snapshot the one that this device keeps from just before
   */
  public record Burst(String device, long files, String began, String snapshot) {}

  /** {@code usedBytes} includes what snapshots hold, which is outside the quota. */
  public record State(Setting setting, long usedBytes, List<Notice> notices) {}

  /**
   * A named moment.
   *
   * @param automatic whether this device keeps it by itself, from before a burst of changes or
   *     since another has deleted it
   * @param rootHash null if some of its records are gone
   */
  public record Snapshot(
      String name,
      long time,
      String device,
      String deviceName,
      boolean automatic,
      @Nullable String rootHash,
      long files,
      long bytes) {}

  /** The snapshot of this name if there is one, and else the time. With neither, the present. */
  public record Moment(@Nullable String snapshot, @Nullable Long time) {
    public static final Moment NOW = new Moment(null, null);
  }

  /** How one path differs between two moments. */
  public enum Change {
    ADDED,
    DELETED,
    MODIFIED,
    RENAMED,
    /** Only its mode or its extended attributes differ. */
    ATTRIBUTES
  }

  /** {@code oldPath} is null unless it was renamed, and {@code size} for a folder. */
  public record Difference(
      String path, Change change, String kind, @Nullable String oldPath, @Nullable Long size) {}

  /**
   * What an export has added.
   *
   * @param notKept how many versions it had to leave out
   * @param failures what a snapshot lacks
   */
  public record Exported(int commits, int tags, int notKept, List<History.Failure> failures) {}

  /** Empty unless the vault has a journal. */
  public static Optional<SharedHistory> of(CryptoFileSystem fs) {
    return fs.sharedHistory();
  }

  public static History.Refusal noJournal() {
    return new History.Refusal(Messages.get("journal.none"));
  }

  protected SharedHistory() {}

  public abstract State state() throws IOException;

  /** As it was last seen, after waiting a moment for what has just arrived. It never fails. */
  public abstract State lastState();

  /** For all devices. Each other one keeps its copies by a longer setting until it confirms. */
  public abstract State set(Setting setting) throws IOException;

  /** Agrees to what other devices have purged or shortened, and ends the notices of that. */
  public abstract State confirm() throws IOException;

  /** After an older vault was put back on purpose: what that lacks is no tampering. */
  public abstract void acceptLosses() throws IOException;

  public abstract void createSnapshot(String name) throws IOException;

  public abstract void deleteSnapshot(String name) throws IOException;

  /** Oldest first. {@code pulse} runs often, and may throw to end the work. */
  public abstract List<Snapshot> snapshots(Runnable pulse) throws IOException;

  /** Fails unless all of a moment's records are known. */
  public abstract void require(Moment moment) throws IOException;

  /** By path. */
  public abstract List<Difference> diff(Moment from, Moment to, Runnable pulse) throws IOException;

  /** Adds to a git repository, which it makes if there is none. */
  public abstract Exported exportToGit(Path repository, String path, Runnable pulse)
      throws IOException;

  /**
   * The vault as it was, to be read beside a process that writes it. The vault has to be unlocked
   * read-only. Only the result may be used from then on, and closing it closes the vault.
   */
  public abstract CryptoFileSystem open(Moment moment) throws IOException;

  /** The same beside the vault as it is, which may be writable, and which has to outlast it. */
  public abstract CryptoFileSystem view(Moment moment) throws IOException;
}
