package coffer.sync;

import coffer.internal.JsonFormats;
import coffer.sync.SyncStatus.Remedy;
import coffer.sync.SyncStatus.Repair;
import coffer.sync.SyncStatus.State;
import coffer.sync.round.Outcome;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How the last round ended, for any process to read. Losing it loses only that.
 *
 * @param message the error, or what it waits for
 */
record LastRound(
    State state,
    @Nullable String message,
    @Nullable String synced,
    List<Repair> repairs,
    @Nullable Remedy remedy) {
  private static final String FILE = "status.json";
  private static final int MOST_REPAIRS = 20;
  private static final Duration REPAIRS_SHOWN = Duration.ofDays(7);

  static LastRound read(Path folder) {
    try {
      LastRound last =
          JsonFormats.COMPACT.fromJson(Files.readString(folder.resolve(FILE)), LastRound.class);
      if (last != null && Objects.nonNull(last.state) && Objects.nonNull(last.repairs)) {
        String oldest = Instant.now().minus(REPAIRS_SHOWN).toString();
        List<Repair> recent =
            last.repairs.stream().filter(one -> oldest.compareTo(one.time()) < 0).toList();
        return new LastRound(last.state, last.message, last.synced, recent, last.remedy);
      }
    } catch (IOException | JsonParseException _) {
      // Nothing is known to be in step, then.
    }
    return new LastRound(State.SYNCING, null, null, List.of(), null);
  }

  LastRound then(State next, @Nullable String said, List<Outcome.Repair> more) {
    String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    List<Repair> all = new ArrayList<>(repairs);
    more.forEach(one -> all.add(new Repair(now, one.storedPath(), one.problem())));
    List<Repair> kept = all.subList(Math.max(0, all.size() - MOST_REPAIRS), all.size());
    return new LastRound(next, said, next == State.SYNCED ? now : synced, kept, null);
  }

  LastRound withRepairsOf(LastRound other) {
    return new LastRound(state, message, synced, other.repairs, remedy);
  }

  LastRound with(@Nullable Remedy known) {
    return new LastRound(state, message, synced, repairs, known);
  }

  /** The caller holds the link's lock. It follows every poll, so it does not wait for the disk. */
  void write(Path folder) {
    Path draft = folder.resolve(FILE + ".tmp");
    try {
      Files.writeString(draft, JsonFormats.COMPACT.toJson(this));
      Files.move(draft, folder.resolve(FILE), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException _) {
      // On a full disk, it must not go on saying synced.
      var _ = folder.resolve(FILE).toFile().delete();
    }
  }
}
