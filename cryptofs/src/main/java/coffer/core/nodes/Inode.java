package coffer.core.nodes;

import coffer.core.content.BlockVerifier;
import coffer.core.content.ContentFile;
import coffer.core.content.Operation;
import coffer.core.content.SeenBlocks;
import coffer.core.store.Directories;
import coffer.core.store.Directory;
import coffer.core.store.Drafts.Draft;
import coffer.core.store.Entry;
import coffer.core.store.Permissions;
import coffer.fs.ExtendedAttributes;
import coffer.fs.FileHandle;
import coffer.fs.Found;
import coffer.fs.Kind;
import coffer.fs.Node;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One file, directory or link, under whatever names it has now, or none.
 *
 * <p>Its monitor guards where it is and what is open on it. It is taken after the {@code NameLock}
 * and before {@link NodeTable}'s, and never held while waiting for {@link OpenFile#lock}.
 */
public final class Inode extends Node {
  public static final int MAX_LINK_SIZE = 32_767;
  private static final int OWNER_READ_WRITE = 0600;

  private final long id;
  private final Kind kind;
  final @Nullable Directory directory;
  final FileTree tree;

  // The backing inode's number, and the one that programs see. They differ only while a file that
  // was sealed anew stays open, since databases take a new number for another file.
  private volatile long inode;
  private volatile long number;

  // The last place it was seen; null for the root.
  private volatile @Nullable Entry entry;
  private volatile @Nullable Inode parent;
  private volatile boolean removed;
  // Keeps a removed node's inode for those who looked it up before: open(2) must not fail just
  // because a rename replaced the file between its two steps.
  private @Nullable Descriptor pin;
  // Keeps that number from being given to another file meanwhile.
  private @Nullable Descriptor former;
  volatile @Nullable OpenFile file;

  /** Its names besides {@link #entry}. The {@link NodeTable} changes them. */
  volatile List<Entry> others = List.of();

  // The backing file's count of links when those were last found, and when that was.
  volatile long linksSeen;
  volatile long linksSeenAt;

  /** When it was last given another name, by {@link System#nanoTime}. */
  public volatile long linkedAt;

  /** When it was made, by the same; zero unless that was here, and since it was last forgotten. */
  public volatile long madeAt;

  /** Where a file is that has yet to get its first name. */
  volatile @Nullable Place draft;

  /** What the keeper of attributes would have of it, if it had a name. */
  volatile Metadata unnamed = Metadata.NOTHING;

  // False only if it was last shown with no set-id bit.
  private volatile boolean maySetId = true;

  /** The payload when its directory id was read or, for a file, when it was last opened. */
  public volatile @Nullable Stat version;

  // The kernel drops them only some time after the answer to an open, and another open can overtake
  // that. So this holds until a handle that was to drop them has been closed.
  volatile boolean mayHaveOldPages;

  /** The blocks of that version which a caller may still have cached. */
  volatile @Nullable SeenBlocks seen;

  // The size that it was found or last closed with. Only our own writes may change a node's size,
  // or the kernel could read one version with another's: inode numbers are soon used again.
  volatile long knownSize = -1;
  // Set for good once another size or file was met in its place with nothing open.
  volatile boolean outdated;

  /** Whether the file that took its place has been renamed, which the kernel takes for its own. */
  volatile boolean lostName;

  /** Whether its backing file may lag behind a write that was accepted. Never cleared. */
  volatile boolean mayLag;

  /** Guarded by the {@link NodeTable}. */
  long references;

  Inode(long id, Kind kind, long inode, @Nullable Directory directory, FileTree tree) {
    this.id = id;
    this.kind = kind;
    this.inode = inode;
    this.number = inode;
    this.directory = directory;
    this.tree = tree;
  }

  public static Inode of(Found found) {
    return (Inode) found.node();
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public long inode() {
    return inode;
  }

  @Override
  public Inode parent() {
    Inode known = parent;
    return known == null ? this : known;
  }

  @Override
  public synchronized Stat attributes() throws IOException {
    Stat own = ownStat();
    if (own != null) {
      if (kind != Kind.DIRECTORY) {
        tree.hardLinks.review(this, own);
      }
      return present(own);
    }
    // After ESTALE the kernel looks only once more, so answer for the file that took its place.
    Stat next = !lostName && entry instanceof Entry known ? known.payload().statIfExists() : null;
    if (next == null || !next.isRegular()) { // The kernel gives up a node whose type changes.
      throw new PosixException(Errno.ESTALE);
    }
    Stat shown = present(next);
    return shown.with(next.inode(), shown.mode(), shown.links(), shown.size());
  }

  @Override
  public synchronized void setMode(int mode) throws IOException {
    if (kind == Kind.LINK) {
      throw new PosixException(Errno.EOPNOTSUPP);
    }
    maySetId = true;
    tree.attributes.setMode(this, mode & Stat.PERMISSION_MASK);
  }

  @Override
  public synchronized void setOwner(Owner owner) throws IOException {
    tree.attributes.setOwner(this, owner);
  }

  @Override
  public synchronized void setTimes(Timestamp accessed, Timestamp modified) throws IOException {
    if (kind == Kind.LINK) {
      tree.observer.claiming(place());
    }
    tree.attributes.setTimes(this, accessed, modified);
    if (kind != Kind.DIRECTORY && modified.nanos() != Timestamp.KEEP.nanos() && !removed) {
      names().forEach(name -> tree.observer.dated(name, modified));
    }
  }

  @Override
  public boolean dropSetId() throws IOException {
    if (!maySetId || kind != Kind.FILE) {
      return false;
    }
    int mode = attributes().permissions();
    boolean groupRuns = (mode & 0010) != 0; // If not, that bit stands for no privilege.
    int without = mode & ~(Stat.SET_USER_ID | (groupRuns ? Stat.SET_GROUP_ID : 0));
    if (without != mode) {
      setMode(without);
    }
    return without != mode;
  }

  @Override
  public synchronized ExtendedAttributes extendedAttributes() throws IOException {
    return tree.attributes.extended(this);
  }

  @Override
  public synchronized void setExtendedAttributes(ExtendedAttributes all) throws IOException {
    tree.attributes.setExtended(this, all);
  }

  @Override
  public synchronized byte[] readLink() throws IOException {
    if (kind != Kind.LINK) {
      throw new PosixException(Errno.EINVAL);
    }
    byte[] target = tree.storage.readSealed(place(), FileKind.LINK_TARGET, MAX_LINK_SIZE);
    if (!removed && entry instanceof Entry known) {
      tree.observer.using(known, null);
    }
    return target;
  }

  @Override
  public FileHandle open(boolean write, boolean truncate) throws IOException {
    synchronized (this) {
      if (file != null && !isInPlace()) { // With none open, opening the backing file finds out.
        throw new PosixException(Errno.ESTALE);
      }
    }
    return reopen(write, truncate);
  }

  @Override
  public FileHandle reopen(boolean write, boolean truncate) throws IOException {
    OpenHandle handle = acquire(write || truncate);
    try {
      handle.start(truncate);
      if (truncate && entry instanceof Entry known) {
        tree.spellings.emptied(known);
      }
      return handle;
    } catch (IOException | RuntimeException e) {
      handle.close();
      throw e;
    }
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public void requireUsable() throws PosixException {
    if (kind == Kind.DIRECTORY && directory == null) {
      throw new PosixException(Errno.EIO);
    }
  }

  public Directory directory() throws PosixException {
    requireUsable();
    if (directory == null) {
      throw new PosixException(Errno.ENOTDIR);
    }
    return directory;
  }

  public boolean isRemoved() {
    return removed;
  }

  public @Nullable Entry entry() {
    return entry;
  }

  /**
   * The one that it goes by, and then the others. None for the top, or a file that has had none.
   */
  public List<Entry> names() {
    Entry first = entry;
    List<Entry> rest = others;
    if (first == null || rest.isEmpty()) {
      return first == null ? List.of() : List.of(first);
    }
    List<Entry> all = new ArrayList<>(List.of(first));
    all.addAll(HardLinks.without(rest, first));
    return all;
  }

  boolean isFirstName(Entry name) {
    return entry instanceof Entry first && first.payload().equals(name.payload());
  }

  public @Nullable BlockVerifier verifier() {
    OpenFile open = file;
    return open == null ? null : open.contents.verifier;
  }

  public boolean isOpenToWrite() {
    return file instanceof OpenFile open && open.writable;
  }

  public boolean isOpen() {
    return file != null;
  }

  /** Whether its entry still leads to its backing file, or it was we who removed that. */
  public synchronized boolean isInPlace() throws PosixException {
    tree.hardLinks.dropReplaced(this);
    Entry known = entry;
    Stat stat = removed || known == null ? null : known.payload().statIfExists();
    return removed || (stat != null && stat.inode() == inode);
  }

  /** Whether another version than this node's is now at its place. */
  boolean isSupersededBy(Stat payload) throws PosixException {
    if (outdated) {
      return true;
    }
    if (kind == Kind.DIRECTORY || (payload.inode() == inode && file == null)) {
      return false;
    }
    synchronized (this) {
      OpenFile open = file;
      return payload.inode() != inode || (open != null && open.isKnownOverwritten());
    }
  }

  /** Fails if the caller has been told of another size than a first handle has loaded. */
  synchronized void requireSize(long loaded) throws PosixException {
    outdated |= loaded != knownSize;
    requireCurrent();
  }

  void requireCurrent() throws PosixException {
    if (outdated) {
      throw new PosixException(Errno.ESTALE);
    }
  }

  /** The attributes for a lookup that saw this a moment ago; null if it needs a new node. */
  synchronized @Nullable Stat presentFound(Stat seen) throws IOException {
    long size = tree.storage.geometry.size(seen.size());
    knownSize = knownSize < 0 ? size : knownSize;
    // A size from before an accepted write would have the next append overwrite it.
    Stat now = outdated || mayLag || size != knownSize ? ownStat() : seen;
    return now == null ? null : present(now);
  }

  /** Null once it is outdated. */
  private @Nullable Stat ownStat() throws IOException {
    if (kind == Kind.DIRECTORY || removed || (file != null && !outdated)) {
      return backingStat();
    }
    tree.folder.poll();
    Stat now = outdated ? null : place().statIfExists();
    outdated =
        now == null || now.inode() != inode || tree.storage.geometry.size(now.size()) != knownSize;
    return outdated ? null : now;
  }

  synchronized Stat backingStat() throws IOException {
    tree.folder.poll();
    OpenFile open = file;
    Stat stat = open != null ? open.attributes() : place().statIfExists();
    if (stat == null && directory != null && !removed) {
      tree.storage.folders.forget(); // A client may have renamed its folder.
      tree.storage.folders.requirePresent();
      stat = place().statIfExists();
    }
    if (stat == null || (kind != Kind.DIRECTORY && stat.inode() != inode)) {
      throw new PosixException(Errno.ESTALE);
    }
    return stat;
  }

  /** Turns the backing file's attributes into this node's. */
  Stat present(Stat backing) {
    if (kind == Kind.DIRECTORY) {
      return directory != null
          ? tree.attributes.shown(this, backing)
          : backing.with(number, Stat.DIRECTORY | 0700, 2, 0);
    }
    long size = tree.storage.geometry.size(backing.size());
    Stat shown = tree.attributes.shown(this, backing);
    int mode = kind == Kind.LINK ? Stat.LINK | 0777 : shown.mode();
    maySetId = (mode & (Stat.SET_USER_ID | Stat.SET_GROUP_ID)) != 0;
    // The history has links of its own to backing files.
    return shown.with(
        number, mode, removed ? 0 : Math.min(1 + others.size(), backing.links()), size);
  }

  void moveTo(Inode newParent, Entry newEntry) {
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

  /** Runs a step that removes this node's last name. */
  synchronized <T> T remove(Operation<T> removal) throws IOException {
    Descriptor held = tryPin();
    try {
      unnamed = file != null ? tree.attributes.all(this) : Metadata.NOTHING;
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
  synchronized FileHandle adopt(Descriptor backing, ContentFile contents, Stat stat) {
    OpenFile created = new OpenFile(backing, contents, stat, true);
    file = created;
    tree.nodes.keep(this);
    return new OpenHandle(this, created, tree, true);
  }

  synchronized FileHandle adoptNameless(Draft made, ContentFile contents, Stat stat) {
    FileHandle handle = adopt(made.backing(), contents, stat);
    removed = true;
    draft = made.place();
    return handle;
  }

  /** A file that had no name has got one. */
  synchronized void markNamed() {
    removed = false;
    draft = null;
    unnamed = Metadata.NOTHING;
  }

  /** Runs a step that puts a copy in the open file's place, and goes on with that copy. */
  synchronized <T> T moveOnto(Descriptor copy, boolean sameFile, Operation<T> step)
      throws IOException {
    Descriptor backing = Objects.requireNonNull(file).backing;
    long newInode = copy.place().stat().inode();
    T result = step.run();
    if (sameFile && former == null) {
      former = tryPin();
    }
    backing.become(copy);
    inode = newInode;
    number = sameFile && former != null ? number : newInode;
    if (pin != null) {
      forgotten();
      pin = tryPin();
    }
    return result;
  }

  synchronized void release(OpenFile released) throws IOException {
    if (--released.handles == 0) {
      try (Descriptor _ = released.settled();
          Descriptor _ = former) {
        file = null;
        former = null;
        number = inode;
        knownSize = released.stamp() == null ? knownSize : released.contents.size();
        if (draft instanceof Place unwanted) {
          draft = null;
          unwanted.unlink();
        }
      }
      if (released.writable) {
        names().forEach(tree.outside::changed);
      }
    }
  }

  String storedPath() {
    Entry known = entry;
    return known == null ? Directories.DATA : known.payload().path();
  }

  private @Nullable Descriptor tryPin() {
    try {
      Descriptor held = place().open(Access.PIN);
      DescriptorReserve.requireOutside(held);
      return held;
    } catch (PosixException _) {
      return null; // Changed from outside, or no descriptor is free: removing must still work.
    }
  }

  private synchronized OpenHandle acquire(boolean write) throws IOException {
    if (kind != Kind.FILE) {
      throw new PosixException(kind == Kind.DIRECTORY ? Errno.EISDIR : Errno.EINVAL);
    }
    requireCurrent();
    OpenFile open = file;
    if (write) {
      tree.requireWritable();
    }
    if (open == null) {
      Descriptor backing = openBacking(write);
      ContentFile contents =
          tree.storage.contents(backing, tree.observer.verifier(backing), this::storedPath);
      open = new OpenFile(backing, contents, null, write);
      file = open;
      tree.nodes.keep(this);
    } else {
      // Readers get a read-only descriptor, since closing any other wakes sync clients.
      if (write && !open.writable) {
        try (Descriptor writable = openBacking(true)) {
          open.backing.become(writable);
        }
        open.writable = true;
      }
      open.handles++;
    }
    return new OpenHandle(this, open, tree, write);
  }

  private Descriptor openBacking(boolean write) throws IOException {
    Place place = place();
    Operation<Descriptor> open = () -> place.open(write ? Access.READ_WRITE : Access.READ);
    Descriptor backing;
    try {
      backing = tree.readOnly ? open.run() : Permissions.despiteMode(place, OWNER_READ_WRITE, open);
    } catch (PosixException e) {
      throw e.errno() == Errno.ENOENT ? new PosixException(Errno.ESTALE) : e;
    }
    try {
      DescriptorReserve.requireOutside(backing);
      if (backing.place().stat().inode() != inode) {
        throw new PosixException(Errno.ESTALE); // Replaced from outside: the caller looks again.
      }
      return backing;
    } catch (PosixException e) {
      backing.close();
      throw e;
    }
  }

  /** The backing file that carries this node's attributes. */
  Place place() throws PosixException {
    OpenFile open = file;
    if (open != null) {
      return open.settled().place();
    }
    if (pin != null) {
      return pin.place();
    }
    tree.hardLinks.dropReplaced(this);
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
