package coffer.mount;

import coffer.fs.Alert;
import coffer.fs.History;
import coffer.fs.Origin;
import coffer.fs.SharedHistory;
import coffer.fs.WitnessState;
import coffer.sgx.Protection;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a vault process says of itself.
 *
 * @param bytesRead plain bytes that the kernel has asked for since unlocking
 * @param warnings the most recent, oldest first
 * @param alerts the first hundred that stand
 * @param protection what guards the keys in that process; null for a Cryptomator vault, and from an
 *     older Coffer
 * @param sharedHistory null likewise. Its notices are among the warnings too.
 * @param witness null unless the vault has one. Its alerts are among the others too.
 */
public record MountStatus(
    String vault,
    String mountPoint,
    long pid,
    boolean readOnly,
    long bytesRead,
    long bytesWritten,
    List<Warning> warnings,
    List<Alert> alerts,
    @Nullable Protection protection,
    SharedHistory.@Nullable State sharedHistory,
    @Nullable WitnessState witness) {

  public MountStatus {
    alerts = Objects.requireNonNullElse(alerts, List.of()); // From a process of an older Coffer.
  }

  public MountStatus(
      String vault,
      String mountPoint,
      long pid,
      boolean readOnly,
      long bytesRead,
      long bytesWritten,
      List<Warning> warnings,
      List<Alert> alerts) {
    this(
        vault,
        mountPoint,
        pid,
        readOnly,
        bytesRead,
        bytesWritten,
        warnings,
        alerts,
        null,
        null,
        null);
  }

  /** Whether it is still mounted, but can do nothing until it is unlocked again. */
  public boolean needsPassword() {
    return warnings.stream().anyMatch(warning -> warning.awaits() == Warning.Awaited.PASSWORD);
  }

  MountStatus with(SharedHistory.State shared) {
    List<Warning> all =
        Stream.concat(shared.notices().stream().map(Warning::of), warnings.stream()).toList();
    return new MountStatus(
        vault,
        mountPoint,
        pid,
        readOnly,
        bytesRead,
        bytesWritten,
        all,
        alerts,
        protection,
        shared,
        witness);
  }

  /**
   * Something that the user should know of.
   *
   * @param time in ISO 8601
   * @param storedPath relative to the vault; empty if it concerns no file
   * @param conflict whether it tells of a second version that can be read, rather than of trouble
   * @param path plain, from the top of the vault; null if it has none, or that is not known yet
   * @param awaits what of the user's would end it; null if nothing would
   * @param burst null unless it tells of one
   * @param origins of a conflict: the copy's, then that of the version under the name, as far as
   *     they are known
   */
  public record Warning(
      String time,
      String storedPath,
      String problem,
      boolean conflict,
      @Nullable String path,
      @Nullable Awaited awaits,
      SharedHistory.@Nullable Burst burst,
      List<Origin> origins) {
    /** What a warning waits for. */
    public enum Awaited {
      /** The vault can do nothing until it is unlocked again. */
      PASSWORD,
      /** Agreeing to a loss of history. */
      CONFIRMATION
    }

    public Warning {
      origins = Objects.requireNonNullElse(origins, List.of()); // From an older Coffer.
    }

    public Warning(String time, String storedPath, String problem, boolean conflict) {
      this(time, storedPath, problem, conflict, null, null, null, List.of());
    }

    public static Warning of(SharedHistory.Notice notice) {
      return new Warning(
          History.instant(notice.time()).truncatedTo(ChronoUnit.SECONDS).toString(),
          "",
          notice.problem(),
          false,
          null,
          notice.confirmable() ? Awaited.CONFIRMATION : null,
          notice.burst(),
          List.of());
    }
  }
}
