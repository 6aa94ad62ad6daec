package coffer.core.history;

import coffer.core.history.Event.Kept;
import coffer.core.records.Life;
import coffer.core.records.Lives;
import coffer.core.records.Recorded;
import coffer.core.records.RecordedTree;
import coffer.core.shared.SharedStore;
import coffer.core.view.Spot;
import coffer.fs.Kind;
import coffer.journal.Change.Action;
import coffer.journal.Key;
import coffer.journal.Version;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the records add to this device's own account of a name. It serves one request. */
final class RecordedVersions {
  private static final int MOST_RENAMES = 16;

  private final SharedStore shared;
  private final RecordedTree names;

  // All of one directory's records, while that is being gone through.
  private String directory = "/";
  private Map<String, List<Recorded>> records = Map.of();

  RecordedVersions(SharedStore shared) {
    this.shared = shared;
    names = shared.now();
  }

  /** In the order in which they ended, the current last. */
  List<Life> lives(Spot spot) throws IOException {
    List<Life> lives = new ArrayList<>();
    for (Key key : names.keysOf(spot.directory(), spot.name())) {
      lives.addAll(lives(key));
    }
    return lives;
  }

  @Nullable Life lifeOf(Kept version) throws IOException {
    return lives(version.at()).stream()
        .filter(life -> life.version().digest() == version.origin().version())
        .findAny()
        .orElse(null);
  }

  /** The names in a directory under which something has ended. */
  Set<String> namesIn(String directoryId) throws IOException {
    records = shared.index.in(directoryId);
    directory = directoryId;
    Set<String> found = new HashSet<>();
    for (var entry : records.entrySet()) {
      List<Life> lives = Lives.all(entry.getValue());
      if (!lives.isEmpty()
          && !lives.getLast().wasRenamed()
          && lives.stream()
              .anyMatch(
                  life ->
                      (life.end() != null && !life.wasRenamed())
                          || life.start().change().action() == Action.RENAME_TO)
          && names.plainName(new Key(directoryId, entry.getKey())) instanceof String name) {
        found.add(name);
      }
    }
    return found;
  }

  /** The ids of the directories that were deleted there; or else of the last that was renamed. */
  List<String> formerFolders(Spot spot, boolean orRenamed) throws IOException {
    List<Life> folders =
        lives(spot).stream()
            .filter(life -> life.kind() == Kind.DIRECTORY && life.end() != null)
            .toList();
    List<Life> deleted = folders.stream().filter(life -> !life.wasRenamed()).toList();
    List<Life> found =
        deleted.isEmpty() && orRenamed && !folders.isEmpty() ? List.of(folders.getLast()) : deleted;
    return found.stream().map(life -> life.version().directoryId()).toList();
  }

  /** Whether the last thing that happened there was a file's deletion. */
  boolean wasDeleted(Spot spot) throws IOException {
    List<Life> lives = lives(spot);
    return !lives.isEmpty() && lives.getLast().end() != null && !lives.getLast().wasRenamed();
  }

  /** Each of these with its record, and those that only the pieces have; oldest first. */
  List<OldVersion> merge(Collection<Kept> kept, List<Spot> spots) throws IOException {
    Map<Long, Predicate<Version>> whole = new HashMap<>();
    Map<Spot, ListMultimap<Long, Life>> bySpot = new HashMap<>();
    Set<Version> listed = new HashSet<>();
    List<OldVersion> all = new ArrayList<>();
    for (Kept one : kept) {
      if (!bySpot.containsKey(one.at())) {
        bySpot.put(one.at(), Multimaps.index(lives(one.at()), life -> life.version().digest()));
      }
      Life life =
          Iterables.getLast(
              Objects.requireNonNull(bySpot.get(one.at())).get(one.origin().version()), null);
      all.add(new OldVersion(one, life, life != null && isShared(life, whole)));
      if (life != null) {
        listed.add(life.version());
      }
    }
    for (Spot spot : spots) {
      for (Life life : ended(lives(spot), Long.MAX_VALUE, MOST_RENAMES).reversed()) {
        if (!listed.contains(life.version()) && isShared(life, whole)) {
          listed.add(life.version());
          all.add(new OldVersion(null, life, true));
        }
      }
    }
    all.sort(
        Comparator.comparingLong(OldVersion::until)
            .thenComparingLong(one -> one.life() instanceof Life life ? life.start().id() : 0));
    return all;
  }

  /**
   * The versions that a name had before a record, and those that its first file had under other
   * names. One that was renamed away counts if another took its place, as editors have it.
   */
  private List<Life> ended(List<Life> lives, long before, int renames) throws IOException {
    List<Life> earlier =
        lives.stream()
            .filter(life -> life.kind() != Kind.DIRECTORY && life.start().id() < before)
            .toList();
    List<Life> found = new ArrayList<>();
    if (earlier.isEmpty()) {
      return found;
    }
    Recorded.Changed first = earlier.getFirst().start();
    if (renames > 0
        && first.change().action() == Action.RENAME_TO
        && first.change().other() instanceof Key from) {
      found.addAll(ended(lives(from), first.id(), renames - 1));
    }

    for (Life life : earlier) {
      boolean wentOn = life.wasRenamed() && (life.isBrief() || life.equals(earlier.getLast()));
      if (life.end() instanceof Recorded end && end.id() < before && !wentOn) {
        found.add(life);
      }
    }
    return found;
  }

  private boolean isShared(Life life, Map<Long, Predicate<Version>> whole) throws IOException {
    long file = life.version().fileId();
    if (!whole.containsKey(file)) {
      whole.put(file, shared.contents.sharedOf(file));
    }
    return life.end() != null && Objects.requireNonNull(whole.get(file)).test(life.version());
  }

  private List<Life> lives(Key key) throws IOException {
    return Lives.all(
        key.directoryId().equals(directory)
            ? records.getOrDefault(key.name(), List.of())
            : shared.index.of(key));
  }
}
