package coffer.core.shared;

import coffer.core.records.Bursts;
import coffer.core.store.HistoryFolder;
import coffer.fs.SharedHistory.Notice;
import coffer.fs.SharedHistory.Setting;
import coffer.fs.SharedHistory.State;
import coffer.internal.JsonFormats;
import coffer.posix.RefusedException;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What this device has agreed to and noticed, and how things stood when it last looked. It is
 * stored as JSON, with no plain name. Times are microseconds since 1970.
 */
public final class SharedNotes {
  /** A burst of another device's, from before which this one keeps a snapshot of its own. */
  static final class Hold {
    String name = "";
    Bursts.Burst burst;
    long noticed;
    boolean followed;
    boolean ended;

    Hold(Bursts.Burst burst) {
      this.burst = burst;
    }
  }

  public static final String FILE = "notes.json";

  private static final int VERSION = 1;
  private static final Setting DEFAULT = new Setting(false, 30, 1_000_000_000, 400);

  int version = VERSION;

  /** That of all devices; and the longest of each part since the user last confirmed it. */
  Setting setting = DEFAULT;

  Setting accepted = DEFAULT;

  /** When another's purge or deletion of a snapshot was first seen; zero once it is confirmed. */
  Map<String, Long> heard = new TreeMap<>();

  /** Each purge's time, or when it was first seen if that is earlier. */
  Map<String, Long> purgeTimes = new TreeMap<>();

  /** The ids of the snapshots that this device's versions have been looked through for. */
  Set<String> snapshots = new TreeSet<>();

  List<Hold> holds = new ArrayList<>();

  /**
   * Versions that were kept here from the first time on are shared; up to the second, they have
   * been.
   */
  long sharingSince;

  long sharedUpTo;
  long confirmedAt;
  long lossesAcceptedAt;

  /** When a recent piece last had to leave the vault, though the quota had not shrunk. */
  long pushedOutAt;

  /** When pieces were last held against it. */
  long lastQuota = Long.MAX_VALUE;

  /** The change times of the journal's folder and the history's, at the last look. */
  String folders = "";

  long usedBytes;

  /** Why the last version that could not be shared was not, and when. */
  @Nullable Notice trouble;

  List<Notice> notices = List.of();

  /** Whether it is from a file. */
  transient boolean stored;

  /** {@code on} is how the vault was made. A file that cannot be read counts as none. */
  static SharedNotes read(Path file, boolean on) throws RefusedException {
    try {
      SharedNotes notes = JsonFormats.COMPACT.fromJson(Files.readString(file), SharedNotes.class);
      if (notes.version > VERSION) {
        throw RefusedException.tooNew(Messages.get("part.ownFile", file));
      }
      var _ =
          List.of(
              notes.folders,
              notes.setting,
              notes.accepted,
              notes.heard,
              notes.purgeTimes,
              notes.snapshots,
              List.copyOf(notes.holds),
              List.copyOf(notes.notices));
      notes.stored = true;
      return notes;
    } catch (RefusedException e) {
      throw e;
    } catch (IOException | RuntimeException _) {
      SharedNotes notes = new SharedNotes();
      notes.setting = new Setting(on, DEFAULT.days(), DEFAULT.bytes(), DEFAULT.auditDays());
      notes.accepted = notes.setting;
      return notes;
    }
  }

  /** For a vault that is locked, from the device's folder for it. */
  public static State stateIn(Path local, Path vault, boolean on) throws IOException {
    return read(local.resolve(HistoryFolder.LOCAL).resolve(FILE), on).state(vault);
  }

  /** With the vault's path in the commands that its notices name. */
  State state(Path vault) {
    String path = vault.toString();
    String word = path.matches("[\\w/.@+-]+") ? path : "'" + path.replace("'", "'\\''") + "'";
    return new State(
        setting,
        usedBytes,
        notices.stream()
            .map(
                one ->
                    new Notice(
                        one.time(),
                        one.problem().replace(" VAULT ", ' ' + word + ' '),
                        one.confirmable(),
                        one.burst()))
            .toList());
  }
}
