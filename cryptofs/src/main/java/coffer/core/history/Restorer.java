package coffer.core.history;

import coffer.core.content.Step;
import coffer.core.history.Event.Kept;
import coffer.core.history.PastTree.Folder;
import coffer.core.history.PastTree.Lacking;
import coffer.core.history.PastTree.Old;
import coffer.core.history.PastTree.Thing;
import coffer.core.history.PastTree.Unchanged;
import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.nodes.NameOperations;
import coffer.core.store.BlockScan.Sink;
import coffer.core.store.Entry;
import coffer.core.store.Names;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.fs.ExtendedAttributes;
import coffer.fs.FileHandle;
import coffer.fs.History.Failure;
import coffer.fs.History.Refusal;
import coffer.fs.Kind;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.posix.Owner;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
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

  private static final String MAY_HAVE_LOST =
      "this folder was changed from outside since then, and may have held more than it does now";

  private record Put(List<String> path, Thing thing, String draft) {}

  final List<Failure> failures = new ArrayList<>();
  int written;
  int removed;

  private final FileTree tree;
  private final Recorder recorder;
  private final NameOperations names;
  private final PresentTree present;
  private final VersionReader reader;
  private final List<String> source;
  private final List<String> destination;
  private final Runnable pulse;
  private final List<Put> puts = new ArrayList<>();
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
    this.reader = reader;
    this.source = source;
    this.destination = destination;
    this.pulse = pulse;
    Stat top = tree.root.attributes();
    this.owner = top.owner();
  }

  void plan(List<String> path, Kept version) {
    puts.add(new Put(path, new Old(version), String.valueOf(puts.size())));
  }

  /** Plans to make a path hold what it did then. */
  void plan(List<String> path, @Nullable Thing thing, PastTree past) throws IOException {
    Inode node = present.node(path);
    Inode parent =
        node == null ? null : present.node(path.subList(0, Math.max(0, path.size() - 1)));
    String folder = node != null && node.kind() == Kind.DIRECTORY ? node.directory().id() : null;
    if (thing != null) {
      plan(path, thing, parent == null ? null : parent.directory().id(), folder, past);
    } else if (node != null) {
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

  void run() throws IOException {
    if (puts.isEmpty() && extras.isEmpty()) {
      return;
    }
    String name = ".coffer-restore-" + UUID.randomUUID().toString().substring(0, 8);
    Inode scratch = present.hold(names.createDirectory(tree.root, name, PRIVATE, owner));

    recorder.scratch = scratch.directory().id();
    recorder.restoring = Thread.currentThread();
    try {
      List<Put> drafted = new ArrayList<>();
      for (Put put : puts) {
        if (put.thing instanceof Folder || attempt(sourceOf(put.path), () -> draft(put, scratch))) {
          drafted.add(put);
        }
      }
      tree.storage.vault.syncFileSystem();
      for (Put put : drafted) {
        attempt(put.path, () -> place(put, scratch));
      }
      // What came later may be the only trace of a file that could not be brought back.
      for (List<String> extra : failures.isEmpty() ? extras : List.<List<String>>of()) {
        attempt(extra, () -> remove(parent(extra), extra.getLast()));
      }
      for (Put put : drafted.reversed()) {
        if (put.thing instanceof Folder folder && present.node(put.path) instanceof Inode node) {
          attempt(
              put.path,
              () -> {
                describe(node, folder.extended());
                node.setMode(folder.mode());
              });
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
      List<String> path, Thing thing, @Nullable String in, @Nullable String here, PastTree past)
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
    if (here == null || !(thing instanceof Folder)) {
      puts.add(new Put(path, thing, String.valueOf(puts.size())));
    }
    if (thing instanceof Folder folder && planned.add(folder.id())) {
      if (past.mayHaveLost(folder.id())) {
        failures.add(new Failure(PathNames.spell(sourceOf(path)), MAY_HAVE_LOST));
      }
      Set<String> wanted = new HashSet<>();
      for (Map.Entry<String, Thing> child : past.in(folder.id()).entrySet()) {
        wanted.add(Names.composed(child.getKey()));
        String below =
            here == null ? null : present.folder(present.entry(new Spot(here, child.getKey())));
        plan(PathNames.resolve(path, child.getKey()), child.getValue(), here, below, past);
      }
      for (Listed listed : here == null ? List.<Listed>of() : present.list(here)) {
        if (!wanted.contains(Names.composed(listed.name().plain()))) {
          extras.add(PathNames.resolve(path, listed.name().plain()));
        }
      }
    }
  }

  /** Names it and, if it was a folder, what is known to be gone from that. */
  private void lack(List<String> path, Lacking lacking, PastTree past) throws IOException {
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

  private void draft(Put put, Inode scratch) throws IOException {
    pulse.run();
    if (put.thing instanceof Old(Kept version)) {
      draft(
          scratch,
          put.draft,
          version.kind(),
          version.mode(),
          version.modified(),
          version.extended(),
          sink -> reader.read(version, sink));
    } else if (put.thing instanceof Unchanged(Spot now)) {
      Inode file = present.node(now);
      if (file == null || file.kind() == Kind.DIRECTORY) {
        throw new Refusal("it was renamed here, and then taken away from outside");
      }
      Stat stat = file.attributes();
      draft(
          scratch,
          put.draft,
          file.kind(),
          stat.permissions(),
          stat.modified(),
          file.extendedAttributes(),
          sink -> copy(file, sink));
    }
  }

  private interface Source {
    void readInto(Sink sink) throws IOException;
  }

  private void draft(
      Inode scratch,
      String name,
      Kind kind,
      int mode,
      Timestamp modified,
      ExtendedAttributes extended,
      Source from)
      throws IOException {
    Inode node;
    if (kind == Kind.LINK) {
      ByteBuffer target = ByteBuffer.allocate(Inode.MAX_LINK_SIZE);
      from.readInto((_, plain) -> target.put(plain));
      byte[] bytes = Arrays.copyOf(target.array(), target.position());
      node = present.hold(names.createLink(scratch, name, bytes, owner));
    } else {
      Namespace.Created created = names.createFile(scratch, name, mode, owner);
      node = present.hold(created.found());
      try (FileHandle file = created.handle()) {
        from.readInto(
            (offset, plain) -> {
              pulse.run();
              file.write(offset, plain);
            });
      } catch (IOException e) {
        present.releaseLast();
        names.unlink(scratch, name); // Now, since the disk may be full.
        throw e;
      }
    }
    describe(node, extended);
    node.setTimes(Timestamp.NOW, modified);
  }

  private static void describe(Inode made, ExtendedAttributes extended) throws IOException {
    if (!extended.isEmpty()) {
      made.setExtendedAttributes(extended);
    }
  }

  private static void copy(Inode source, Sink sink) throws IOException {
    if (source.kind() == Kind.LINK) {
      sink.take(0, ByteBuffer.wrap(source.readLink()));
      return;
    }
    try (FileHandle file = source.open(false, false)) {
      for (long at = 0; ; at += FileHandle.MAX_READ) {
        ByteBuffer read = file.read(at, FileHandle.MAX_READ);
        int length = read.remaining();
        sink.take(at, ByteBuffer.allocate(length).put(read).flip());
        if (length < FileHandle.MAX_READ) {
          return;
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

  /** Makes any folder on the way that is gone. */
  private Inode parent(List<String> path) throws IOException {
    Inode node = tree.root;
    for (String name : path.subList(0, path.size() - 1)) {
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

  private boolean attempt(List<String> path, Step step) {
    try {
      step.run();
      return true;
    } catch (IOException e) {
      failures.add(new Failure(PathNames.spell(path), String.valueOf(e.getMessage())));
      return false;
    }
  }
}
