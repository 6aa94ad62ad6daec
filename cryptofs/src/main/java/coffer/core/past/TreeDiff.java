package coffer.core.past;

import coffer.core.integrity.SealedAttributes;
import coffer.core.records.RecordedTree;
import coffer.core.records.RecordedTree.Named;
import coffer.core.shared.SharedStore;
import coffer.core.store.Directory;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.fs.SharedHistory.Change;
import coffer.fs.SharedHistory.Difference;
import coffer.internal.Walk;
import coffer.journal.Attributes;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** Compares the trees of two moments, a pair of folders at a time. */
final class TreeDiff {
  private record Pair(String path, String before, String after) {}

  private record Found(String path, Named entry) {}

  private final SharedStore store;
  private final SealedAttributes sealing;
  private final Runnable pulse;
  private final List<Difference> differences = new ArrayList<>();
  private final List<Found> added = new ArrayList<>();
  private final List<Found> deleted = new ArrayList<>();

  TreeDiff(SharedStore store, SealedAttributes sealing, Runnable pulse) {
    this.store = store;
    this.sealing = sealing;
    this.pulse = pulse;
  }

  List<Difference> between(RecordedTree from, RecordedTree to) throws IOException {
    Walk<Pair> walk =
        Walk.breadthFirst(
            new Pair("", Directory.ROOT_ID, Directory.ROOT_ID),
            pair -> pair.before + '/' + pair.after);
    for (Pair pair : walk) {
      SortedMap<String, Named> before = from.list(pair.before);
      SortedMap<String, Named> after = to.list(pair.after);
      for (String name : Sets.union(before.keySet(), after.keySet())) {
        pulse.run();
        String path = pair.path + '/' + name;
        Named old = before.get(name);
        Named now = after.get(name);
        if (old == null || now == null || old.life().kind() != now.life().kind()) {
          gather(from, path, old, deleted);
          gather(to, path, now, added);
          continue;
        }
        if (!now.folder().isEmpty()) {
          walk.add(new Pair(path, old.folder(), now.folder()));
        }
        if (now.folder().isEmpty()
            && !store.contents.areAlike(old.life().version(), now.life().version())) {
          add(path, Change.MODIFIED, now, null);
        } else if (differ(from.attributesOf(old), to.attributesOf(now))) {
          add(path, Change.ATTRIBUTES, now, null);
        }
      }
    }
    pairRenames();
    differences.sort(
        Comparator.comparing(Difference::path)
            .thenComparing(one -> one.change() != Change.DELETED));
    return differences;
  }

  private void gather(RecordedTree tree, String path, @Nullable Named entry, List<Found> into)
      throws IOException {
    if (entry != null) {
      into.add(new Found(path, entry));
      if (!entry.folder().isEmpty()) {
        tree.walk(
            entry.folder(),
            path,
            (below, found) -> {
              pulse.run();
              into.add(new Found(below, found));
            });
      }
    }
  }

  private void pairRenames() {
    ListMultimap<Object, Found> gone = ArrayListMultimap.create();
    deleted.forEach(one -> gone.put(identity(one.entry), one));
    for (Found one : added) {
      List<Found> same = gone.get(identity(one.entry));
      Found was = same.isEmpty() ? null : same.removeFirst();
      add(
          one.path,
          was == null ? Change.ADDED : Change.RENAMED,
          one.entry,
          was == null ? null : was.path);
    }
    gone.values().forEach(one -> add(one.path, Change.DELETED, one.entry, null));
  }

  private static Object identity(Named entry) {
    return entry.folder().isEmpty() ? entry.life().version() : entry.folder();
  }

  private boolean differ(Attributes one, Attributes other) throws DamageException {
    return (one.hasMode() && other.hasMode() && one.mode() != other.mode())
        || (!one.extended().equals(other.extended())
            && !sealing.open(one.extended(), "").equals(sealing.open(other.extended(), "")));
  }

  private void add(String path, Change change, Named entry, @Nullable String oldPath) {
    Kind kind = entry.life().kind();
    differences.add(
        new Difference(
            path,
            change,
            kind == Kind.DIRECTORY ? "folder" : kind == Kind.LINK ? "link" : "file",
            oldPath,
            kind == Kind.DIRECTORY ? null : entry.life().version().size()));
  }
}
