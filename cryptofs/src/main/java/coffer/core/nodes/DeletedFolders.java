package coffer.core.nodes;

import coffer.core.store.Directory;
import coffer.core.store.Entries;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.core.store.Folders;
import coffer.core.store.Permissions;
import coffer.core.view.CopyNames;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Brings back a folder that one device has deleted while another changed something in it, or moved
 * it. This writes to the vault, so that every other reader finds the folder too.
 */
public final class DeletedFolders {
  /** What this device knows of deleted folders. */
  public interface Memory {
    /**
     * The directories that hold something which is not deleted, and that nothing should lead to.
     */
    Collection<Directory> stranded() throws IOException;

    /** Where a directory was. Null if it has not been deleted, or nothing is known of it. */
    @Nullable Spot formerPlace(Directory directory) throws IOException;

    /** Whether a directory's folder may be missing only because it was emptied and deleted. */
    boolean wasEmptied(Directory directory) throws IOException;

    /**
     * The entries of each folder that several devices brought back at once, where the client has
     * marked them all and left none under the folder's name.
     */
    default List<List<Entry>> allMarked() throws IOException {
      return List.of();
    }

    /** Whether it also knows where a directory was that another device has moved. */
    default boolean remembersMoves() {
      return false;
    }

    /** Its stored folder has been made again. */
    default void recreated(Directory directory) {}

    /** Its deletion explains nothing that happens from now on. */
    default void broughtBack(Directory directory) throws IOException {}
  }

  private final View view;
  private final FileTree tree;
  private final Memory memory;
  private final Consumer<DamageException> report;
  private final ReentrantLock looking = new ReentrantLock();
  private volatile long nextLook = System.nanoTime();

  DeletedFolders(FileTree tree, Memory memory, Consumer<DamageException> report) {
    this.view = tree.view;
    this.tree = tree;
    this.memory = memory;
    this.report = report;
  }

  /** Takes the name lock, and so needs it free. Returns whether it has brought any back. */
  public boolean poll() {
    if (System.nanoTime() - nextLook < 0 || view.lock.isHeld() || !looking.tryLock()) {
      return false;
    }
    boolean any = false;
    try {
      for (Directory directory : memory.stranded()) {
        any |= bringBack(directory);
      }
      for (List<Entry> marked : memory.allMarked()) {
        tree.requireWritable();
        view.lock.exclusively(() -> unmark(marked));
        any = true;
      }
    } catch (IOException _) {
      // The next look tries again.
    } finally {
      nextLook = System.nanoTime() + Folders.TRUST_NANOS;
      looking.unlock();
    }
    return any;
  }

  /** Has the next poll look. */
  void forget() {
    nextLook = System.nanoTime();
  }

  /** Whether a folder that nothing leads to is one that a writable mount brings back. */
  public boolean willReturn(Directory directory) throws IOException {
    return memory.formerPlace(directory) != null;
  }

  boolean remembersMoves() {
    return memory.remembersMoves();
  }

  public boolean wasEmptied(Directory directory) throws IOException {
    return memory.wasEmptied(directory);
  }

  /** Gives an empty folder to a directory that was moved on one device, and deleted on another. */
  void refill(Directory directory) throws IOException {
    if (!tree.readOnly && memory.wasEmptied(directory)) {
      tree.requireWritable();
      recreate(directory);
      memory.broughtBack(directory);
    }
  }

  /** Makes what a directory lacks of its folder. No record tells of that, so sync is told here. */
  public void recreate(Directory directory) throws IOException {
    tree.storage.crashSafety.changing(
        false,
        () -> {
          view.directories.recreate(directory);
          memory.recreated(directory);
          return directory;
        });
  }

  private boolean bringBack(Directory directory) throws IOException {
    if (view.links.leadsTo(directory)) {
      return false; // The deletion has yet to arrive, or another device has been quicker.
    }
    try {
      tree.requireWritable();
    } catch (PosixException _) {
      announce(directory, Messages.get("conflict.deletedFolder"));
      return false;
    }
    view.lock.exclusively(() -> link(directory, new HashSet<>()));
    announce(directory, Messages.get("conflict.deletedFolderBack"));
    return true;
  }

  /**
   * Makes it, and the deleted directories above it, reachable. Returns where to put its children.
   */
  private Directory link(Directory directory, Set<String> below) throws IOException {
    if (!below.add(directory.id())) {
      return view.directories.root();
    }
    recreate(directory);
    if (directory.isRoot() || !(memory.formerPlace(directory) instanceof Spot spot)) {
      return directory;
    }
    Directory parent = link(view.directories.withId(spot.directory()), below);
    for (int attempt = 0; ; attempt++) {
      // The same on every device, so that two which do this at once make one entry.
      String name =
          attempt == 0
              ? spot.name()
              : CopyNames.derive(spot.name(), attempt + "/" + directory.key());
      Existing taken = view.entries.find(parent, name);
      if (taken == null) {
        Entry entry = view.entries.plan(parent, name, Kind.DIRECTORY);
        Permissions.despiteMode(
            parent.place(),
            0700,
            () -> tree.storage.crashSafety.changing(true, () -> place(entry, directory)));
        return directory;
      }
      if (taken.entry().kind() == Kind.DIRECTORY
          && view.directories.of(taken.entry()).id().equals(directory.id())) {
        return directory;
      }
    }
  }

  private Entry place(Entry entry, Directory directory) throws IOException {
    view.entries.prepare(entry);
    tree.entries.link(entry, directory);
    memory.broughtBack(directory);
    return entry;
  }

  /** With a new entry, since another device may be deleting or moving the marked ones. */
  private Entry unmark(List<Entry> marked) throws IOException {
    Entry first = marked.getFirst();
    Directory directory = view.directories.of(first);
    Entry plain = new Entry(first.directory(), first.name(), Kind.DIRECTORY);
    if (Entries.at(plain) != null) {
      return plain;
    }
    return tree.storage.crashSafety.changing(
        true,
        () -> {
          for (Entry entry : marked) {
            tree.entries.remove(entry);
          }
          return place(plain, directory);
        });
  }

  private void announce(Directory directory, String what) {
    report.accept(
        DamageException.conflict(
            view.links.entryOf(directory.id()) instanceof Entry entry
                ? entry.payload().path()
                : directory.place().path(),
            what));
  }
}
