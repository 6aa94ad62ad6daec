package coffer.core.history;

import coffer.core.content.Step;
import coffer.core.history.Past.Folder;
import coffer.core.history.Past.Lacking;
import coffer.core.history.Past.Old;
import coffer.core.history.Past.OnRecord;
import coffer.core.history.Past.Thing;
import coffer.core.history.Past.Unchanged;
import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.nodes.NameOperations;
import coffer.core.records.Bursts;
import coffer.core.records.Life;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.fs.History;
import coffer.fs.History.Failure;
import coffer.fs.Kind;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.index.DamagedIndex;
import coffer.internal.PlainNames;
import coffer.journal.Attributes;
import coffer.posix.Owner;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Carries out one restore. It first drafts every file, durably, and only then changes names, all
 * through the {@link Namespace}. So it is recorded like any other change, and can be undone.
 */
final class Restorer {
  static final int PRIVATE = 0700;

  private record Put(List<String> path, Thing thing, String draft) {}

  final List<Failure> failures = new ArrayList<>();
  int written;
  int removed;

  private final FileTree tree;
  private final Recorder recorder;
  private final NameOperations names;
  private final PresentTree present;
  private final RestoreWriter writer;
  private final List<String> source;
  private final List<String> destination;
  private final Runnable pulse;
  private final List<Put> puts = new ArrayList<>();
  // What is there already, with other attributes.
  private final List<Put> retouched = new ArrayList<>();
  private final List<List<String>> extras = new ArrayList<>();
  private final Set<String> planned = new HashSet<>();
  private final Owner owner;

  /** {@code pulse} runs while files are drafted, and may throw to end the restore unchanged. */
  Restorer(
      FileTree tree,
      Recorder recorder,
      PresentTree present,
      VersionReader reader,
      List<String> source,
      List<String> destination,
      Runnable pulse)
      throws IOException {
    this.tree = tree;
    this.recorder = recorder;
    this.names = tree.namespace;
    this.present = present;
    this.source = source;
    this.destination = destination;
    this.pulse = pulse;
    Stat top = tree.root.attributes();
    this.owner = top.owner();
    writer = new RestoreWriter(tree, present, reader, recorder.shared, pulse, owner);
  }

  void plan(List<String> path, Thing version) {
    puts.add(new Put(path, version, String.valueOf(puts.size())));
  }

  /** Plans to make a path hold what it did then. */
  void plan(List<String> path, @Nullable Thing thing, Past past) throws IOException {
    String in = Directory.ROOT_ID;
    String here = Directory.ROOT_ID;
    for (String name : path) {
      in = here;
      here = in == null ? null : present.folderAt(new Spot(in, name));
    }
    if (thing != null) {
      plan(path, thing, in, here, past);
    } else if (present.node(path) != null) {
      extras.add(path);
    }
  }

  /** Whether it would replace or remove anything. */
  boolean displaces() throws IOException {
    for (Put put : puts) {
      if (present.node(put.path) instanceof Inode node
          && (node.kind() != Kind.DIRECTORY || !(put.thing instanceof Folder))) {
        return true;
      }
    }
    return !extras.isEmpty();
  }

  boolean isEmpty() {
    return puts.isEmpty() && extras.isEmpty() && retouched.isEmpty();
  }

  /** Reads all that it would write, and changes nothing. */
  History.Plan rehearse() throws IOException {
    List<String> writes = new ArrayList<>();
    for (Put put : Iterables.concat(puts, retouched)) {
      if (!(put.thing instanceof Folder)
          && (put.draft.isEmpty() || read(put, () -> writer.verify(put.thing)))) {
        writes.add(PathNames.spell(put.path));
      }
    }
    List<String> removes = new ArrayList<>();
    for (List<String> extra : failures.isEmpty() ? extras : List.<List<String>>of()) {
      addFiles(extra, removes);
    }
    Collections.sort(writes);
    Collections.sort(removes);
    return new History.Plan(writes, removes, List.copyOf(failures));
  }

  private void addFiles(List<String> path, List<String> into) throws IOException {
    PathNames.requireShallow(path);
    if (present.node(path) instanceof Inode node && node.kind() == Kind.DIRECTORY) {
      for (Name child : names.list(node)) {
        addFiles(PathNames.resolve(path, child.plain()), into);
      }
    } else {
      into.add(PathNames.spell(path));
    }
  }

  /** If {@code whole}, it changes nothing unless it has every file. */
  void run(boolean whole) throws IOException {
    if (isEmpty()) {
      return;
    }
    String name = Bursts.DRAFTS + UUID.randomUUID().toString().substring(0, 8);
    Inode scratch = present.hold(names.createDirectory(tree.root, name, PRIVATE, owner));
    recorder.scratch = scratch.directory().id();
    recorder.restoring = Thread.currentThread();
    try {
      List<Put> drafted = new ArrayList<>();
      for (Put put : puts) {
        if (put.thing instanceof Folder
            || read(put, () -> writer.draft(put.thing, scratch, put.draft, put.path))) {
          drafted.add(put);
        }
      }
      if (whole && !failures.isEmpty()) {
        return;
      }
      tree.storage.vault.syncFileSystem();
      for (Put put : drafted) {
        attempt(put.path, () -> place(put, scratch));
      }
      // What came later may be the only trace of a file that could not be brought back.
      for (List<String> extra : failures.isEmpty() ? extras : List.<List<String>>of()) {
        attempt(extra, () -> remove(parent(extra), extra.getLast()));
      }
      for (Put put : Iterables.concat(drafted.reversed(), retouched.reversed())) {
        if ((put.thing instanceof Folder || put.draft.isEmpty())
            && present.node(put.path) instanceof Inode node
            && attempt(put.path, () -> writer.retouch(node, put.thing))) {
          written += put.thing instanceof Folder ? 0 : 1;
        }
      }
    } finally {
      try {
        for (Name left : names.list(scratch)) {
          names.unlink(scratch, left.plain());
        }
        names.removeDirectory(tree.root, name);
      } finally {
        recorder.restoring = null;
        recorder.scratch = null;
      }
    }
    tree.storage.vault.syncFileSystem();
  }

  /** {@code in} and {@code here} are the ids of the directories now around and at the path. */
  private void plan(
      List<String> path, Thing thing, @Nullable String in, @Nullable String here, Past past)
      throws IOException {
    PathNames.requireShallow(path);
    if (thing instanceof Lacking lacking) {
      lack(path, lacking, past);
      return;
    }
    if (thing instanceof Unchanged(Spot now)
        && in != null
        && now.key().equals(new Spot(in, path.getLast()).key())) {
      return;
    }
    pulse.run();
    boolean isThere =
        thing instanceof OnRecord(Life life)
            ? in != null && writer.holds(new Spot(in, path.getLast()), life)
            : here != null && thing instanceof Folder;
    if (!isThere) {
      puts.add(new Put(path, thing, String.valueOf(puts.size())));
    } else if (past.knowsFolders() && differs(path, thing, in, here)) {
      retouched.add(new Put(path, thing, ""));
    }
    if (thing instanceof Folder folder && planned.add(folder.id())) {
      if (past.mayHaveLost(folder.id())) {
        failures.add(
            new Failure(PathNames.spell(sourceOf(path)), Messages.get("restore.mayHaveLost")));
      }
      Set<String> wanted = new HashSet<>();
      for (Map.Entry<String, Thing> child : past.in(folder.id()).entrySet()) {
        wanted.add(PlainNames.composed(child.getKey()));
        String below = here == null ? null : present.folderAt(new Spot(here, child.getKey()));
        plan(PathNames.resolve(path, child.getKey()), child.getValue(), here, below, past);
      }
      for (Listed listed : here == null ? List.<Listed>of() : present.list(here)) {
        if (!wanted.contains(PlainNames.composed(listed.name().plain()))) {
          extras.add(PathNames.resolve(path, listed.name().plain()));
        }
      }
    }
  }

  private boolean differs(
      List<String> path, Thing thing, @Nullable String in, @Nullable String here)
      throws IOException {
    if (thing instanceof Folder folder && here != null) {
      return (folder.mode() != Attributes.NO_MODE && folder.mode() != present.modeOf(here))
          || !folder.extended().equals(present.extendedOf(here));
    }
    return thing instanceof OnRecord(Life life)
        && in != null
        && writer.differs(new Spot(in, path.getLast()), life);
  }

  /** Names it and, if it was a folder, what is known to be gone from that. */
  private void lack(List<String> path, Lacking lacking, Past past) throws IOException {
    failures.add(new Failure(PathNames.spell(sourceOf(path)), lacking.problem()));
    if (!lacking.folder().isEmpty() && planned.add(lacking.folder())) {
      for (Map.Entry<String, Thing> child : past.in(lacking.folder()).entrySet()) {
        // The others have gone along with the folder, wherever that is now.
        if (child.getValue() instanceof Lacking || child.getValue() instanceof Old) {
          plan(PathNames.resolve(path, child.getKey()), child.getValue(), null, null, past);
        }
      }
    }
  }

  private void place(Put put, Inode scratch) throws IOException {
    Inode parent = parent(put.path);
    String name = put.path.getLast();
    Entry there = present.entry(new Spot(parent.directory().id(), name));
    boolean isFolder = put.thing instanceof Folder;
    if (there != null && isFolder != (there.kind() == Kind.DIRECTORY)) {
      remove(parent, name);
    }
    if (isFolder) {
      present.hold(names.createDirectory(parent, name, PRIVATE, owner));
    } else {
      names.rename(scratch, put.draft, parent, name, true);
      written++;
    }
  }

  /** Makes any folder on the way that is gone, or whose stored folder is. */
  private Inode parent(List<String> path) throws IOException {
    Inode node = tree.root;
    for (String name : path.subList(0, path.size() - 1)) {
      if (present.folderAt(new Spot(node.directory().id(), name)) instanceof String id
          && tree.view.directories.withId(id) instanceof Directory lost
          && lost.place().statIfExists() == null) {
        tree.deletedFolders.recreate(lost);
      }
      Inode next = present.child(node, name);
      node =
          next != null
              ? next
              : present.hold(
                  names.createDirectory(
                      node, name, node.attributes().permissions() | PRIVATE, owner));
    }
    return node;
  }

  private void remove(Inode parent, String name) throws IOException {
    Entry entry = present.entry(new Spot(parent.directory().id(), name));
    if (entry != null && entry.kind() != Kind.DIRECTORY) {
      names.unlink(parent, name);
      removed++;
    } else if (present.child(parent, name) instanceof Inode folder) {
      for (Name child : names.list(folder)) {
        remove(folder, child.plain());
      }
      names.removeDirectory(parent, name);
    }
  }

  /** What cannot be brought back is named where the user knows it, and not where it was to go. */
  private List<String> sourceOf(List<String> path) {
    List<String> from = new ArrayList<>(source);
    from.addAll(path.subList(destination.size(), path.size()));
    return from;
  }

  /** No name has changed yet, so the restore can start again once a damaged index is rebuilt. */
  private boolean read(Put put, Step step) throws DamagedIndex {
    try {
      step.run();
      return true;
    } catch (DamagedIndex e) {
      throw e;
    } catch (IOException e) {
      fail(sourceOf(put.path), e);
      return false;
    }
  }

  private boolean attempt(List<String> path, Step step) {
    try {
      step.run();
      return true;
    } catch (IOException e) {
      fail(path, e);
      return false;
    }
  }

  private void fail(List<String> path, IOException cause) {
    failures.add(new Failure(PathNames.spell(path), String.valueOf(cause.getMessage())));
  }
}
