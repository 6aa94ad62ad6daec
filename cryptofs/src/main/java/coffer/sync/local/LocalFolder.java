package coffer.sync.local;

import coffer.core.content.Operation;
import coffer.core.store.Permissions;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sync.local.FileState.Flag;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Reads, replaces and removes the vault's stored files while programs may be changing them. It
 * follows no link, and never gives up a file that has changed since its state was taken.
 */
public final class LocalFolder {
  private static final int BUFFER = 1 << 20;

  public final Place top;

  /** The sizes of files that were yet to be sent, and are gone. They may only have been renamed. */
  public final Set<Long> goneUnsent = new HashSet<>();

  private final Runnable tick;
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(BUFFER);
  private boolean changed;

  /** {@code tick} is run often, and may throw. */
  public LocalFolder(Place top, Runnable tick) {
    this.top = top;
    this.tick = tick;
  }

  /** Runs work on the file at a path, whatever modes a user has given to it and its directory. */
  public <T> T reading(String path, Operation<T> work) throws IOException {
    return inFolder(path, () -> Permissions.despiteMode(top.resolve(path), 0400, work));
  }

  /** Null unless a regular file is there. */
  public @Nullable Stat stat(String path) throws IOException {
    return inFolder(path, () -> Optional.ofNullable(top.resolve(path).statIfExists()))
        .filter(Stat::isRegular)
        .orElse(null);
  }

  public boolean isFolder(String path) throws IOException {
    return inFolder(
        path, () -> top.resolve(path).statIfExists() instanceof Stat s && s.isDirectory());
  }

  /** The latest that a file can have changed or gone, in milliseconds since 1970. */
  long changedAt(String path) throws IOException {
    Place place = top.resolve(path.isEmpty() ? "." : path);
    return inFolder(path, () -> Optional.ofNullable(place.statIfExists())).orElse(null)
            instanceof Stat stat
        ? millis(stat.changed()) + tickOf(stat.changed())
        : path.isEmpty() ? 0 : changedAt(Layout.parentOf(path));
  }

  /** None if the folder is missing. */
  public List<Place.Child> children(String folder) throws IOException {
    try {
      Place place = top.resolve(folder.isEmpty() ? "." : folder);
      return inFolder(folder + "/.", place::children);
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT, Errno.ENOTDIR);
      return List.of();
    }
  }

  /** Every folder that holds a directory's entries. */
  public List<String> dataFolders() throws IOException {
    List<String> folders = new ArrayList<>();
    for (Place.Child prefix : children(Layout.DATA)) {
      String above = Layout.DATA + '/' + prefix.name();
      for (Place.Child child : prefix.isFolder() ? children(above) : List.<Place.Child>of()) {
        if (child.isFolder() && Layout.isDataFolder(above + '/' + child.name())) {
          folders.add(above + '/' + child.name());
        }
      }
    }
    return folders;
  }

  /** Brings a state up to date with what is stored. Returns whether that changed it. */
  public boolean refresh(FileState file) throws IOException {
    Stat stat = stat(file.path);
    if (stampOf(stat) == file.localStamp && !file.is(Flag.RECENT)) {
      return false;
    }
    if (stat != null && stat.size() == file.localSize && file.local != FileState.UNKNOWN) {
      read(file); // Only its times or its links may be new.
    } else if (stat != null) {
      take(file, FileState.UNKNOWN, stat);
    } else {
      takeGone(file);
    }
    return true;
  }

  /** Finds the mark of what is stored. */
  public void read(FileState file) throws IOException {
    var _ = copy(file, null);
  }

  /**
   * The same, and writes those bytes to a new file. Returns false if the file is gone, or changed
   * meanwhile.
   */
  public boolean copy(FileState file, @Nullable Place to) throws IOException {
    try (Descriptor from = reading(file.path, () -> top.resolve(file.path).open(Access.READ))) {
      Stat before = from.place().stat();
      // By the end of a long read, a write within the same tick would no longer look recent.
      boolean recent = isRecent(before, tickOf(before.modified()));
      long mark;
      try (Descriptor out = to == null ? null : makeParents(to).create(0600)) {
        mark = mark(from, before.size(), out);
      }
      if (to != null) {
        Permissions.ifSupported(() -> to.chmod(0644));
        Permissions.ifSupported(() -> to.setTimes(Timestamp.KEEP, before.modified()));
      }
      boolean stable = before.isSameVersion(from.place().stat());
      take(file, stable ? mark : FileState.UNKNOWN, before);
      file.set(Flag.RECENT, recent || file.is(Flag.RECENT));
      return stable;
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT, Errno.ENOTDIR, Errno.EISDIR, Errno.ENXIO);
      takeGone(file);
      return false;
    }
  }

  /** {@link FileState#NONE} unless it is a regular file. */
  public long markOf(Place file) throws IOException {
    return markOfFirst(Long.MAX_VALUE, file);
  }

  /** The same for up to so many bytes. */
  public long markOfFirst(long most, Place file) throws IOException {
    if (!(file.statIfExists() instanceof Stat stat) || !stat.isRegular()) {
      return FileState.NONE;
    }
    try (Descriptor opened = file.open(Access.READ)) {
      return mark(opened, Math.min(most, stat.size()), null);
    }
  }

  /** Whether a file is the start of the one at a path, as a cut transfer leaves it. */
  public boolean startsWith(String path, Place start) throws IOException {
    try (Descriptor whole = reading(path, () -> top.resolve(path).open(Access.READ))) {
      return mark(whole, start.stat().size(), null) == markOf(start);
    }
  }

  /** Up to so many bytes of a file. */
  public byte[] bytes(Descriptor file, long offset, int most) throws IOException {
    ByteBuffer read = file.readAt(offset, most, buffer);
    byte[] bytes = new byte[read.remaining()];
    read.get(bytes);
    return bytes;
  }

  /**
   * Moves a file to a path, in one step where the store can.
   *
   * @param aside a free place, which gets what was there
   * @return false, with nothing done, unless that is still as its state says
   */
  public boolean replace(FileState file, Place with, long mark, Place aside) throws IOException {
    Place target = top.resolve(file.path);
    Stat before = stat(file.path);
    if (stampOf(before) != file.localStamp) {
      return false;
    }
    changed = true;
    if (before == null) {
      try {
        inFolder(file.path, () -> move(with, target));
      } catch (PosixException e) {
        e.throwUnless(Errno.EEXIST, Errno.ENOTDIR);
        return false;
      }
    } else {
      Permissions.ifSupported(() -> with.chown(before.owner()));
      Permissions.ifSupported(() -> with.chmod(before.permissions()));
      move(with, aside);
      inFolder(file.path, () -> aside.exchange(target) ? aside : swap(aside, target));
      keepIfWritten(file.path, aside, before);
    }
    take(file, mark, stat(file.path));
    return true;
  }

  /** Moves the file at a path away. Returns false, with nothing done, unless it is as known. */
  public boolean remove(FileState file, Place aside) throws IOException {
    Stat before = stat(file.path);
    if (before == null || stampOf(before) != file.localStamp) {
      return false;
    }
    changed = true;
    inFolder(file.path, () -> move(top.resolve(file.path), aside));
    if (!aside.path().startsWith(Layout.DATA + '/')) {
      keepIfWritten(file.path, aside, before);
    }
    take(file, FileState.NONE, null);
    return true;
  }

  /** Moves a download to a free place. */
  public void keep(Place download, Place aside) throws IOException {
    changed = true;
    move(download, aside);
  }

  /** Unless it holds anything. */
  public void removeFolder(String folder) throws IOException {
    try {
      var _ = inFolder(folder, () -> top.resolve(folder).rmdir());
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT, Errno.ENOTDIR);
    }
  }

  /** Returns the place. */
  public Place makeParents(Place place) throws PosixException {
    Place parent = place.parent();
    if (!parent.path().isEmpty() && parent.statIfExists() == null) {
      makeParents(parent).mkdir(0777);
    }
    return place;
  }

  /** Makes all that is in the vault's folder durable. */
  public void sync() throws IOException {
    try (Descriptor opened = top.resolve(".").open(Access.DIRECTORY)) {
      opened.syncFileSystem();
    }
    changed = false;
  }

  /** No state may be stored that a power cut could leave ahead of the files. */
  public void syncIfChanged() throws IOException {
    if (changed) {
      sync();
    }
  }

  public static long stampOf(@Nullable Stat stat) {
    if (stat == null) {
      return FileState.NONE;
    }
    var hasher = Hashing.murmur3_128().newHasher().putLong(stat.size());
    for (Timestamp time : List.of(stat.modified(), stat.changed())) {
      hasher.putLong(time.seconds()).putLong(time.nanos());
    }
    return hasher.hash().asLong() >>> 1 | 1;
  }

  /** Whether it was written within so many milliseconds. */
  public static boolean isRecent(Stat stat, long millis) {
    return Math.abs(System.currentTimeMillis() - millis(stat.modified())) < millis;
  }

  private static long millis(Timestamp time) {
    return time.seconds() * 1000 + time.nanos() / 1_000_000;
  }

  /** A time moves by the kernel's tick, or on FAT by two seconds. */
  private static long tickOf(Timestamp time) {
    return time.nanos() == 0 ? 4000 : 50;
  }

  private void takeGone(FileState file) {
    if (file.kind == Layout.Kind.PAYLOAD
        && file.local != FileState.NONE
        && file.local != file.base) {
      goneUnsent.add(file.localSize);
    }
    take(file, FileState.NONE, null);
  }

  private static void take(FileState file, long mark, @Nullable Stat stat) {
    file.setLocal(mark, stampOf(stat), stat == null ? 0 : stat.size());
    file.set(Flag.RECENT, stat != null && isRecent(stat, tickOf(stat.modified())));
  }

  /** A program can write between a look and a rename. That version stays, as a conflict copy. */
  private void keepIfWritten(String path, Place aside, Stat before) throws IOException {
    Stat after = aside.stat();
    if (after.size() != before.size() || !after.modified().equals(before.modified())) {
      Place copy = top.resolve(Layout.copyOf(path, stampOf(after)));
      inFolder(path, () -> move(aside, copy));
    }
  }

  private Place swap(Place aside, Place target) throws IOException {
    Place incoming = aside.parent().resolve("incoming");
    aside.renameOver(incoming);
    target.renameTo(aside);
    incoming.renameTo(target);
    return aside;
  }

  private Place move(Place from, Place to) throws IOException {
    from.renameTo(makeParents(to));
    return to;
  }

  private <T> T inFolder(String path, Operation<T> work) throws IOException {
    String folder = Layout.folderOf(path);
    return folder.isEmpty()
        ? work.run()
        : Permissions.despiteMode(top.resolve(folder), Permissions.OWNER_ALL, work);
  }

  /**
   * Two checksums that the processor computes. Ciphertext is random, so they tell versions apart;
   * they prove nothing against a provider, as the journal does.
   */
  private long mark(Descriptor file, long size, @Nullable Descriptor copy) throws IOException {
    CRC32C high = new CRC32C();
    CRC32 low = new CRC32();
    for (long at = 0; at < size; at += BUFFER) {
      tick.run();
      ByteBuffer part = file.readAt(at, (int) Math.min(BUFFER, size - at), buffer);
      high.update(part.duplicate());
      low.update(part.duplicate());
      if (copy != null) {
        copy.write(part, at);
      }
    }
    return (high.getValue() << 32 | low.getValue()) >>> 1 | 1;
  }
}
