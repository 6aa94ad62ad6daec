package coffer.fs;

import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.FileKind;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * One file, directory or link, under whatever name it has now, or none.
 *
 * <p>Its monitor guards where it is and what is open on it. It is taken after {@link Namespace}'s
 * lock and before {@link NodeTable}'s, and never held while waiting for {@link OpenFile#lock}.
 */
public final class Node {
  static final int MAX_LINK_SIZE = 32_767;
  private static final int OWNER_READ_WRITE = 0600;

  private final long id;
  private final Kind kind;
  private final long inode;
  private final @Nullable Directory directory;
  private final Storage storage;
  private final boolean readOnly;

  // The last place it was seen; null for the root.
  private volatile @Nullable Entry entry;
  private volatile @Nullable Node parent;
  private boolean removed;
  // Keeps a removed node's inode for those who looked it up before: open(2) must not fail just
  // because a rename replaced the file between its two steps.
  private @Nullable Descriptor pin;
  private @Nullable OpenFile file;

  /** The payload when its directory id was read or, for a file, when it was last opened. */
  volatile @Nullable Stat version;

  /** Whether its backing file may lag behind a write that was accepted. Never cleared. */
  volatile boolean mayLag;

  /** Guarded by the {@link NodeTable}. */
  long references;

  Node(
      long id,
      Kind kind,
      long inode,
      @Nullable Directory directory,
      Storage storage,
      boolean readOnly) {
    this.id = id;
    this.kind = kind;
    this.inode = inode;
    this.directory = directory;
    this.storage = storage;
    this.readOnly = readOnly;
  }

  /** Never reused while the vault is open. */
  public long id() {
    return id;
  }

  /** The backing inode's number, which lasts through renames and remounts. */
  public long inode() {
    return inode;
  }

  /** The root is its own parent. */
  public Node parent() {
    Node known = parent;
    return known == null ? this : known;
  }

  public Stat attributes() throws IOException {
    return present(backingStat());
  }

  public synchronized void setMode(int mode) throws IOException {
    if (kind == Kind.LINK) {
      throw new PosixException(Errno.EOPNOTSUPP);
    }
    placeToChange().chmod(mode & Stat.PERMISSION_MASK);
  }

  public synchronized void setOwner(Owner owner) throws IOException {
    placeToChange().chown(owner);
  }

  public synchronized void setTimes(Timestamp accessed, Timestamp modified) throws IOException {
    placeToChange().setTimes(accessed, modified);
  }

  public synchronized byte[] readLink() throws IOException {
    if (kind != Kind.LINK) {
      throw new PosixException(Errno.EINVAL);
    }
    return storage.readSealed(place(), FileKind.LINK_TARGET, MAX_LINK_SIZE);
  }

  /** Fails on a file that is cut short, unless it is about to be emptied anyway. */
  public FileHandle open(boolean write, boolean truncate) throws IOException {
    FileHandle handle = acquire(write || truncate);
    try {
      if (truncate) {
        handle.truncate(0);
      } else {
        handle.load();
      }
      return handle;
    } catch (IOException | RuntimeException e) {
      handle.close();
      throw e;
    }
  }

  Kind kind() {
    return kind;
  }

  Directory directory() throws PosixException {
    if (directory == null) {
      throw new PosixException(Errno.ENOTDIR);
    }
    return directory;
  }

  synchronized boolean isOpen() {
    return file != null;
  }

  synchronized boolean isRemoved() {
    return removed;
  }

  @Nullable Entry entry() {
    return entry;
  }

  synchronized Stat backingStat() throws PosixException {
    Stat stat = place().statIfExists();
    if (stat == null || (kind != Kind.DIRECTORY && stat.inode() != inode)) {
      throw new PosixException(Errno.ESTALE);
    }
    return stat;
  }

  /** Turns the backing file's attributes into this node's. */
  Stat present(Stat backing) {
    return switch (kind) {
      case DIRECTORY -> backing;
      case FILE -> backing.with(backing.mode(), storage.geometry.size(backing.size()));
      case LINK -> backing.with(Stat.LINK | 0777, storage.geometry.size(backing.size()));
    };
  }

  void moveTo(Node newParent, Entry newEntry) {
    parent = newParent;
    entry = newEntry;
  }

  /** Moves the change time of a directory or link, whose backing file a rename does not touch. */
  synchronized void markRenamed() {
    try {
      if (kind != Kind.FILE) {
        place().chown(new Owner(Owner.KEEP, Owner.KEEP));
      }
    } catch (PosixException _) {
      // The rename has happened, and POSIX does not insist on this.
    }
  }

  /** Runs a step that removes this node's entry. */
  synchronized <T> T remove(Operation<T> removal) throws IOException {
    Descriptor held = tryPin();
    try {
      T result = removal.run();
      pin = held;
      removed = true;
      return result;
    } catch (IOException | RuntimeException e) {
      if (held != null) {
        held.close();
      }
      throw e;
    }
  }

  synchronized void forgotten() throws IOException {
    if (pin != null) {
      Descriptor held = pin;
      pin = null;
      held.close();
    }
  }

  /** Takes over the descriptor that created this node's file. */
  synchronized FileHandle adopt(Descriptor backing, ContentFile contents) {
    file = new OpenFile(backing, contents, true);
    return new FileHandle(this, file, storage, true);
  }

  synchronized void release(OpenFile released) throws IOException {
    if (--released.handles == 0) {
      file = null;
      released.settled().close();
    }
  }

  String storedPath() {
    Entry known = entry;
    return known == null ? Directories.DATA : known.payload().path();
  }

  private @Nullable Descriptor tryPin() {
    try {
      return place().open(Access.PIN);
    } catch (PosixException _) {
      return null; // Changed from outside, or no descriptor is free: removing must still work.
    }
  }

  private synchronized FileHandle acquire(boolean write) throws IOException {
    if (kind != Kind.FILE) {
      throw new PosixException(kind == Kind.DIRECTORY ? Errno.EISDIR : Errno.EINVAL);
    }
    if (file == null) {
      Descriptor backing = openBacking(write);
      file =
          new OpenFile(
              backing, storage.contents(FileKind.CONTENTS, backing, this::storedPath), write);
    } else {
      // Readers get a read-only descriptor, since closing any other wakes sync clients.
      if (write && !file.writable) {
        try (Descriptor writable = openBacking(true)) {
          file.backing.become(writable);
        }
        file.writable = true;
      }
      file.handles++;
    }
    return new FileHandle(this, file, storage, write);
  }

  private Descriptor openBacking(boolean write) throws IOException {
    Place place = write ? placeToChange() : place();
    Operation<Descriptor> open = () -> place.open(write ? Access.READ_WRITE : Access.READ);
    Descriptor backing;
    try {
      backing = readOnly ? open.run() : Permissions.despiteMode(place, OWNER_READ_WRITE, open);
    } catch (PosixException e) {
      throw e.errno() == Errno.ENOENT ? new PosixException(Errno.ESTALE) : e;
    }
    try {
      if (backing.place().stat().inode() != inode) {
        throw new PosixException(Errno.ESTALE); // Replaced from outside: the caller looks again.
      }
      return backing;
    } catch (PosixException e) {
      backing.close();
      throw e;
    }
  }

  private Place placeToChange() throws PosixException {
    if (readOnly) {
      throw new PosixException(Errno.EROFS);
    }
    return place();
  }

  /** The backing file that carries this node's attributes. */
  private Place place() throws PosixException {
    if (file != null) {
      return file.settled().place();
    }
    if (pin != null) {
      return pin.place();
    }
    Entry known = entry;
    if (!removed && directory != null) {
      return directory.place();
    }
    if (removed || known == null) {
      throw new PosixException(Errno.ESTALE);
    }
    return known.payload();
  }
}
