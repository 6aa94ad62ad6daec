package coffer.audit;

import coffer.journal.Change;
import coffer.journal.Key;
import coffer.journal.Version;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Says what path an entry had for the author of a change, whatever has been renamed since. */
final class PastPaths {
  /** Stands for a folder that no record which is left names. */
  static final String UNKNOWN = "?";

  private record Placement(CausalStep step, Change change) {}

  private final Function<Key, String> decrypt;
  private final Map<Key, String> names = new HashMap<>();
  private final Map<String, List<Placement>> byDirectoryId = new HashMap<>();

  PastPaths(List<CausalStep> steps, Function<Key, String> decrypt) {
    this.decrypt = decrypt;
    for (CausalStep step : steps) {
      if (step.change() instanceof Change change
          && change.version() instanceof Version version
          && !version.directoryId().isEmpty()) {
        List<Placement> placements =
            byDirectoryId.computeIfAbsent(version.directoryId(), _ -> new ArrayList<>(1));
        if (placements.isEmpty() || change.action() != Change.Action.TOUCH) {
          placements.add(new Placement(step, change));
        }
      }
    }
  }

  String of(Key key, CausalStep when) {
    StringBuilder path = new StringBuilder();
    Set<String> seen = new HashSet<>(); // Two devices can move two folders into each other.
    for (Key at = key; at != null && seen.add(at.directoryId()); at = entryOf(at, when)) {
      path.insert(0, '/' + names.computeIfAbsent(at, decrypt));
      if (at.directoryId().isEmpty()) {
        return path.toString();
      }
    }
    return UNKNOWN + path;
  }

  /** The entry of the folder that holds {@code child}. */
  private @Nullable Key entryOf(Key child, CausalStep when) {
    List<Placement> placements = byDirectoryId.get(child.directoryId());
    if (placements == null) {
      return null;
    }
    for (Placement placement : placements.reversed()) {
      if (when.knows(placement.step)) {
        return placement.change.key();
      }
    }
    Change first = placements.getFirst().change;
    return first.other() instanceof Key before ? before : first.key();
  }
}
