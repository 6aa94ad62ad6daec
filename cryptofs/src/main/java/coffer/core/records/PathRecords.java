package coffer.core.records;

import coffer.core.records.Recorded.Changed;
import coffer.core.store.Directory;
import coffer.core.view.CopyNames;
import coffer.core.view.View;
import coffer.journal.Key;
import coffer.journal.Version;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the records say of a path. It stands for every directory that has had it. */
public final class PathRecords {
  /** Stands for a folder that no record which is left names. */
  private static final String UNKNOWN = "?";

  private final RecordIndex index;
  private final RecordedTree names;
  private final Map<String, List<Recorded>> placements = new HashMap<>();

  public PathRecords(RecordIndex index, View view) {
    this.index = index;
    this.names = new RecordedTree(index, view, Cut.NOW);
  }

  /** The changes to what has been at a path or below it, in order. */
  public List<Changed> under(List<String> path, Predicate<Changed> wanted) throws IOException {
    SortedMap<Long, Changed> found = new TreeMap<>();
    Set<String> folders = Set.of(Directory.ROOT_ID);
    for (String name : path) {
      found.clear();
      Set<String> below = new LinkedHashSet<>();
      for (String folder : folders) {
        for (Key key : names.keysOf(folder, name)) {
          take(index.of(key), wanted, found, below::add);
        }
        if (CopyNames.isDerived(name)) {
          takeCopies(folder, name, wanted, found);
        }
      }
      folders = below;
    }
    Set<String> seen = new HashSet<>(folders);
    for (Deque<String> left = new ArrayDeque<>(folders); !left.isEmpty(); ) {
      for (List<Recorded> records : index.in(left.remove()).values()) {
        take(records, wanted, found, id -> seen.add(id) && left.add(id));
      }
    }
    return List.copyOf(found.values());
  }

  /** The path that an entry had when a record was made. */
  public String pathOf(Key key, Recorded when) throws IOException {
    StringBuilder path = new StringBuilder();
    Set<String> seen = new HashSet<>(); // Two devices can move two folders into each other.
    for (Key at = key;
        at != null && seen.add(at.directoryId());
        at = entryOf(at.directoryId(), when)) {
      path.insert(0, '/' + Objects.requireNonNullElse(names.plainName(at), UNKNOWN));
      if (at.directoryId().isEmpty()) {
        return path.toString();
      }
    }
    return UNKNOWN + path;
  }

  private @Nullable Key entryOf(String directoryId, Recorded when) throws IOException {
    if (!placements.containsKey(directoryId)) {
      placements.put(directoryId, index.leadingTo(directoryId));
    }
    Key found = null;
    for (Recorded placed : Objects.requireNonNull(placements.get(directoryId))) {
      found = found == null || placed.id() <= when.id() ? placed.key() : found;
    }
    return found;
  }

  private void takeCopies(
      String folder, String name, Predicate<Changed> wanted, Map<Long, Changed> into)
      throws IOException {
    List<String> spellings = names.keysOf(folder, name).stream().map(Key::name).toList();
    for (Recorded record : Iterables.concat(index.in(folder).values())) {
      if (record instanceof Changed changed
          && index.copies().nameOf(changed.change().dot(), Cut.NOW) instanceof String copy
          && spellings.contains(copy)
          && wanted.test(changed)) {
        into.put(changed.id(), changed);
      }
    }
  }

  private static void take(
      List<Recorded> records,
      Predicate<Changed> wanted,
      Map<Long, Changed> into,
      Predicate<String> folders) {
    for (Recorded record : records) {
      if (record instanceof Changed changed) {
        if (wanted.test(changed)) {
          into.put(changed.id(), changed);
        }
        if (changed.change().version() instanceof Version version
            && !version.directoryId().isEmpty()) {
          var _ = folders.test(version.directoryId());
        }
      }
    }
  }
}
