package coffer.core.local;

import coffer.core.view.Spot;
import coffer.fs.ExtendedAttributes;
import coffer.fs.FileHandle;
import coffer.fs.Node;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;
import java.time.Instant;
import java.util.List;

/**
 * A FIFO or a socket. The kernel does all its work, so it is only names and attributes. The monitor
 * of its {@link SpecialTable} guards it.
 */
final class SpecialNode extends Node {
  /** Above every other node's id, and every stored file's number. */
  static final long FIRST_ID = 1L << 62;

  /** All that is stored of it. */
  record State(
      List<Spot> names,
      int mode,
      Owner owner,
      Timestamp accessed,
      Timestamp modified,
      Timestamp changed) {
    State withNames(List<Spot> others) {
      return new State(List.copyOf(others), mode, owner, accessed, modified, now());
    }
  }

  private final SpecialTable table;
  private final long id;
  volatile State state;
  long references;

  SpecialNode(SpecialTable table, long id, State state) {
    this.table = table;
    this.id = id;
    this.state = state;
  }

  static Timestamp now() {
    Instant now = Instant.now();
    return new Timestamp(now.getEpochSecond(), now.getNano());
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public long inode() {
    return id;
  }

  /** Only a directory has one parent. */
  @Override
  public Node parent() {
    return table.tree.root;
  }

  @Override
  public Stat attributes() {
    State is = state;
    return new Stat(
        id,
        is.mode,
        is.names.size(),
        is.owner.uid(),
        is.owner.gid(),
        0,
        0,
        is.accessed,
        is.modified,
        is.changed,
        id,
        false);
  }

  @Override
  public void setMode(int mode) throws IOException {
    table.change(
        this,
        was -> {
          int whole = (was.mode & Stat.TYPE_MASK) | (mode & Stat.PERMISSION_MASK);
          return new State(was.names, whole, was.owner, was.accessed, was.modified, now());
        });
  }

  @Override
  public void setOwner(Owner owner) throws IOException {
    table.change(
        this,
        was -> {
          Owner next =
              new Owner(
                  owner.uid() == Owner.KEEP ? was.owner.uid() : owner.uid(),
                  owner.gid() == Owner.KEEP ? was.owner.gid() : owner.gid());
          int mode = was.mode & ~(Stat.SET_USER_ID | Stat.SET_GROUP_ID);
          return new State(was.names, mode, next, was.accessed, was.modified, now());
        });
  }

  @Override
  public void setTimes(Timestamp accessed, Timestamp modified) throws IOException {
    Timestamp now = now();
    table.change(
        this,
        was ->
            new State(
                was.names,
                was.mode,
                was.owner,
                choose(accessed, was.accessed, now),
                choose(modified, was.modified, now),
                now));
  }

  @Override
  public boolean dropSetId() {
    return false;
  }

  @Override
  public ExtendedAttributes extendedAttributes() {
    return ExtendedAttributes.NONE;
  }

  @Override
  public void setExtendedAttributes(ExtendedAttributes all) throws IOException {
    throw new PosixException(Errno.EPERM);
  }

  @Override
  public byte[] readLink() throws IOException {
    throw new PosixException(Errno.EINVAL);
  }

  @Override
  public FileHandle open(boolean write, boolean truncate) throws IOException {
    throw new PosixException(Errno.ENXIO);
  }

  @Override
  public void requireUsable() {}

  private static Timestamp choose(Timestamp wanted, Timestamp was, Timestamp now) {
    return wanted.nanos() == Timestamp.KEEP.nanos()
        ? was
        : wanted.nanos() == Timestamp.NOW.nanos() ? now : wanted;
  }
}
