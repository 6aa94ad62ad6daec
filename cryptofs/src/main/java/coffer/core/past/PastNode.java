package coffer.core.past;

import coffer.core.nodes.Inode;
import coffer.core.records.Life;
import coffer.core.store.Directory;
import coffer.fs.ExtendedAttributes;
import coffer.fs.FileHandle;
import coffer.fs.Kind;
import coffer.fs.Node;
import coffer.journal.Attributes;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A file, link or directory as it was. */
final class PastNode extends Node {
  /** Null for the top. */
  final @Nullable Life life;

  final String name;

  /** Guarded by the file system's table of nodes. */
  long references;

  private final long id;
  private final @Nullable PastNode parent;
  private final Attributes told;
  private final PastFileSystem fs;

  PastNode(
      PastFileSystem fs,
      long id,
      @Nullable PastNode parent,
      String name,
      @Nullable Life life,
      Attributes told) {
    this.fs = fs;
    this.id = id;
    this.parent = parent;
    this.name = name;
    this.life = life;
    this.told = told;
  }

  static PosixException readOnly() {
    return new PosixException(Errno.EROFS);
  }

  String folder() throws PosixException {
    if (kind() != Kind.DIRECTORY) {
      throw new PosixException(Errno.ENOTDIR);
    }
    return life == null ? Directory.ROOT_ID : life.version().directoryId();
  }

  @Override
  public long id() {
    return id;
  }

  /** That of the record which put it there, and so the same each time that it is looked up. */
  @Override
  public long inode() {
    return life == null ? 1 : 1 + life.start().id();
  }

  @Override
  public PastNode parent() {
    return Objects.requireNonNullElse(parent, this);
  }

  @Override
  public Stat attributes() {
    Kind kind = kind();
    int type =
        kind == Kind.DIRECTORY ? Stat.DIRECTORY : kind == Kind.LINK ? Stat.LINK : Stat.REGULAR;
    int mode =
        told.hasMode()
            ? told.mode() & ~(Stat.SET_USER_ID | Stat.SET_GROUP_ID)
            : kind == Kind.DIRECTORY ? 0700 : 0600;
    long size = life == null || kind == Kind.DIRECTORY ? 0 : life.version().size();
    Timestamp time =
        told.modified() instanceof Timestamp set
            ? set
            : life == null ? fs.top.modified() : life.modified();
    return new Stat(
        inode(),
        type | (kind == Kind.LINK ? 0777 : mode),
        1,
        fs.top.uid(),
        fs.top.gid(),
        size,
        Math.ceilDiv(size, 512),
        time,
        time,
        time,
        inode(),
        false);
  }

  @Override
  public ExtendedAttributes extendedAttributes() throws IOException {
    return fs.sealing.open(told.extended(), "");
  }

  @Override
  public byte[] readLink() throws IOException {
    if (life == null || kind() != Kind.LINK) {
      throw new PosixException(Errno.EINVAL);
    }
    ByteBuffer target =
        ByteBuffer.allocate((int) Math.min(life.version().size(), Inode.MAX_LINK_SIZE));
    fs.reader.read(life.version(), null, 0, target).close();
    return target.array();
  }

  @Override
  public FileHandle open(boolean write, boolean truncate) throws IOException {
    if (write || truncate) {
      throw readOnly();
    }
    if (life == null || kind() != Kind.FILE) {
      throw new PosixException(Errno.EISDIR);
    }
    return new PastFile(fs.reader, life.version());
  }

  @Override
  public void requireUsable() {}

  @Override
  public void setMode(int mode) throws IOException {
    throw readOnly();
  }

  @Override
  public void setOwner(Owner owner) throws IOException {
    throw readOnly();
  }

  @Override
  public void setTimes(Timestamp accessed, Timestamp modified) throws IOException {
    throw readOnly();
  }

  @Override
  public boolean dropSetId() {
    return false;
  }

  @Override
  public void setExtendedAttributes(ExtendedAttributes all) throws IOException {
    throw readOnly();
  }

  private Kind kind() {
    return life == null ? Kind.DIRECTORY : life.kind();
  }
}
