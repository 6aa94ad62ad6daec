package coffer.posix;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A path below an open descriptor, or with the empty path that descriptor's own file. No link on
 * the path is followed, and it cannot lead out of that folder.
 */
public record Place(int fd, String path) {
  /** How to open a place. */
  public enum Access {
    READ(0),
    READ_WRITE(1),
    CREATE(2),
    DIRECTORY(3),
    /** Keeps the inode alive and nameable, and needs no permission on it. */
    PIN(4);

    final int code;

    Access(int code) {
      this.code = code;
    }
  }

  /** One name in a folder. */
  public record Child(String name, boolean isFolder) {}

  /** The last part of the path. */
  public String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  public Place parent() {
    return new Place(fd, path.substring(0, Math.max(0, path.lastIndexOf('/'))));
  }

  public Place resolve(String name) {
    return new Place(fd, path.isEmpty() ? name : path + '/' + name);
  }

  /** Opens no FIFO, socket or device: that fails with ENXIO. */
  public Descriptor open(Access access) throws PosixException {
    return opened(Syscalls.open(fd, bytes(), access.code, 0));
  }

  /** Pins the folder that holds it, so that its {@link Descriptor#procPath} crosses no link. */
  public Descriptor pinFolder() throws PosixException {
    return parent().resolve(".").open(Access.PIN);
  }

  /** Creates a file that does not exist yet. The umask applies. */
  public Descriptor create(int mode) throws PosixException {
    return opened(Syscalls.open(fd, bytes(), Access.CREATE.code, mode));
  }

  public Stat stat() throws PosixException {
    Stat stat = statIfExists();
    if (stat == null) {
      throw new PosixException(Errno.ENOENT);
    }
    return stat;
  }

  public @Nullable Stat statIfExists() throws PosixException {
    long[] fields = new long[Stat.FIELDS];
    int result = Syscalls.stat(fd, bytes(), fields);
    if (result == -Errno.ENOENT || result == -Errno.ENOTDIR) {
      return null;
    }
    check(result);
    return Stat.of(fields);
  }

  public List<String> list() throws PosixException {
    List<String> names = new ArrayList<>();
    for (Child child : children()) {
      names.add(child.name);
    }
    return names;
  }

  public List<Child> children() throws PosixException {
    return children(Integer.MAX_VALUE);
  }

  /** Fails with EOVERFLOW, before it has read them all, if there are more than this. */
  public List<Child> children(int most) throws PosixException {
    int[] error = new int[1];
    byte[] names = Syscalls.list(fd, bytes(), most, error);
    if (names == null) {
      throw new PosixException(error[0], Locations.of(fd));
    }
    List<Child> children = new ArrayList<>();
    String text = new String(names, UTF_8);
    for (int start = 0, end; (end = text.indexOf('\0', start)) >= 0; start = end + 1) {
      boolean isFolder = text.charAt(end - 1) == '/';
      children.add(new Child(text.substring(start, isFolder ? end - 1 : end), isFolder));
    }
    return children;
  }

  /** Returns false if something already has this name. The umask applies. */
  public boolean mkdir(int mode) throws PosixException {
    return succeeded(Syscalls.mkdir(fd, bytes(), mode), Errno.EEXIST);
  }

  /** Returns false if there was nothing to remove. */
  public boolean unlink() throws PosixException {
    return succeeded(Syscalls.remove(fd, bytes(), false), Errno.ENOENT);
  }

  /** Returns false if the directory is not empty. */
  public boolean rmdir() throws PosixException {
    return succeeded(Syscalls.remove(fd, bytes(), true), Errno.ENOTEMPTY);
  }

  public void renameOver(Place target) throws PosixException {
    check(rename(target, Syscalls.REPLACE));
  }

  /** Fails with EEXIST if the target exists: atomically, where the file system can. */
  public void renameTo(Place target) throws PosixException {
    if (!succeeded(rename(target, Syscalls.NO_REPLACE), Errno.EINVAL)) {
      if (target.statIfExists() != null) {
        throw new PosixException(Errno.EEXIST);
      }
      renameOver(target);
    }
  }

  /** Swaps two names atomically. Returns false if the file system cannot. */
  public boolean exchange(Place other) throws PosixException {
    return succeeded(rename(other, Syscalls.EXCHANGE), Errno.EINVAL);
  }

  /** Gives it a second name. Returns false if it cannot, as across file systems. */
  public boolean linkAs(Place link) {
    return Syscalls.link(fd, bytes(), link.fd, link.bytes()) == 0;
  }

  /** The same, failing with the reason. */
  public void link(Place link) throws PosixException {
    check(Syscalls.link(fd, bytes(), link.fd, link.bytes()));
  }

  /** Makes the names in this folder durable. */
  public void syncFolder() throws PosixException {
    try (Descriptor folder = open(Access.DIRECTORY)) {
      folder.sync(false);
    }
  }

  public void chmod(int mode) throws PosixException {
    check(Syscalls.chmod(fd, bytes(), mode));
  }

  public void chown(Owner owner) throws PosixException {
    check(Syscalls.chown(fd, bytes(), owner.uid(), owner.gid()));
  }

  public void setTimes(Timestamp accessed, Timestamp modified) throws PosixException {
    check(
        Syscalls.setTimes(
            fd,
            bytes(),
            accessed.seconds(),
            accessed.nanos(),
            modified.seconds(),
            modified.nanos()));
  }

  private int rename(Place target, int how) {
    return Syscalls.rename(fd, bytes(), target.fd, target.bytes(), how);
  }

  private byte[] bytes() {
    return path.getBytes(UTF_8);
  }

  private Descriptor opened(int result) throws PosixException {
    Locations.set(check(result), Locations.of(fd));
    return new Descriptor(result);
  }

  private int check(int result) throws PosixException {
    return Locations.check(fd, result);
  }

  private boolean succeeded(int result, int tolerated) throws PosixException {
    return result != -tolerated && check(result) >= 0;
  }

  @Override // Spelled out, since a record's own are slow under the quick compiler.
  public boolean equals(Object other) {
    return other instanceof Place place && fd == place.fd && path.equals(place.path);
  }

  @Override
  public int hashCode() {
    return path.hashCode();
  }
}
