package coffer.core.records;

import coffer.core.store.Directory;
import coffer.core.store.EntryName;
import coffer.core.store.Names;
import coffer.core.view.CopyNames;
import coffer.core.view.View;
import coffer.internal.Walk;
import coffer.journal.Attributes;
import coffer.journal.Key;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The tree of names that the records in a cut come to. */
public record RecordedTree(RecordIndex index, View view, Cut cut) {
  /** An entry under the name that it shows with. */
  public record Named(String name, Life life) {
    /** Empty unless it is a directory. */
    public String folder() {
      return life.version().directoryId();
    }
  }

  public interface Visitor {
    void visit(String path, Named entry) throws IOException;
  }

  private record Folder(String path, String id) {}

  public SortedMap<String, Named> list(String directoryId) throws IOException {
    SortedMap<String, Named> all = new TreeMap<>();
    List<Named> copies = new ArrayList<>();
    for (var entry : index.in(directoryId).entrySet()) {
      List<Named> named =
          named(new Key(directoryId, entry.getKey()), Lives.at(entry.getValue(), cut));
      if (!named.isEmpty()) {
        all.put(named.getFirst().name, named.getFirst());
        copies.addAll(named.subList(1, named.size()));
      }
    }
    copies.forEach(copy -> all.putIfAbsent(copy.name, copy));
    return all;
  }

  public @Nullable Named find(String directoryId, String name) throws IOException {
    for (Key key : keysOf(directoryId, name)) {
      List<Named> named = named(key, Lives.at(index.of(key), cut));
      if (!named.isEmpty()) {
        return named.getFirst();
      }
    }
    return CopyNames.isDerived(name) ? list(directoryId).get(name) : null;
  }

  /** Null if there is none, and for the top. */
  public @Nullable Named find(List<String> path) throws IOException {
    Named found = null;
    for (String name : path) {
      if (found != null && found.folder().isEmpty()) {
        return null;
      }
      found = find(found == null ? Directory.ROOT_ID : found.folder(), name);
      if (found == null) {
        return null;
      }
    }
    return found;
  }

  /** Those of a directory are not with the entry that leads to it. */
  public Attributes attributesOf(Named entry) throws IOException {
    return entry.folder().isEmpty() ? entry.life.attributes() : attributesOf(entry.folder());
  }

  public Attributes attributesOf(String directoryId) throws IOException {
    Attributes all = Attributes.NONE;
    for (Recorded record : index.of(new Key(directoryId, ""))) {
      if (record instanceof Recorded.Described told && cut.has(record)) {
        all = all.merge(told.description().attributes());
      }
    }
    return all;
  }

  /** All below a directory: level by level, and by name. Paths go on from {@code prefix}. */
  public void walk(String directoryId, String prefix, Visitor visitor) throws IOException {
    Walk<Folder> walk = Walk.breadthFirst(new Folder(prefix, directoryId), Folder::id);
    for (Folder folder : walk) {
      for (Named entry : list(folder.id).values()) {
        String path = folder.path + '/' + entry.name;
        visitor.visit(path, entry);
        if (!entry.folder().isEmpty()) {
          walk.add(new Folder(path, entry.folder()));
        }
      }
    }
  }

  /** One for each way in which a name may be stored. */
  public List<Key> keysOf(String directoryId, String name) {
    Directory directory = view.directories.withId(directoryId);
    return Names.spellings(name).stream()
        .map(spelling -> new Key(directoryId, view.names.encrypt(directory, spelling).encrypted()))
        .toList();
  }

  /** Null unless it authenticates. */
  public @Nullable String plainName(Key key) {
    return view.names.decrypted(view.directories.withId(key.directoryId()), key.name())
            instanceof EntryName name
        ? name.plain()
        : null;
  }

  /**
   * The one with the plain name is first. A copy that none has seen is named after its contents.
   */
  public List<Named> named(Key key, Lives lives) throws IOException {
    List<Life> current = lives.current();
    if (current.isEmpty() || !(plainName(key) instanceof String name)) {
      return List.of();
    }
    List<Named> named = new ArrayList<>(1);
    List<Named> copies = new ArrayList<>(0);
    for (Life life : current) {
      if (current.size() > 1
          && index.copies().nameOf(life.last().change().dot(), cut) instanceof String copy
          && plainName(new Key(key.directoryId(), copy)) instanceof String shown) {
        copies.add(new Named(shown, life));
      } else {
        String seed = named.isEmpty() ? "" : Long.toHexString(life.version().digest());
        named.add(new Named(named.isEmpty() ? name : CopyNames.derive(name, seed), life));
      }
    }
    if (named.isEmpty()) {
      named.add(new Named(name, copies.removeFirst().life));
    }
    named.addAll(copies);
    return named;
  }
}
