package coffer.fs;

import coffer.posix.Owner;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;

/** One file, directory, link, socket or FIFO, under whatever names it has now, or none. */
public abstract class Node {
  protected Node() {}

  /** Never reused while the vault is open. */
  public abstract long id();

  /** The backing inode's number, which lasts through renames and remounts. */
  public abstract long inode();

  /** The root is its own parent. */
  public abstract Node parent();

  public abstract Stat attributes() throws IOException;

  public abstract void setMode(int mode) throws IOException;

  public abstract void setOwner(Owner owner) throws IOException;

  public abstract void setTimes(Timestamp accessed, Timestamp modified) throws IOException;

  /** Clears the bits that a write by an ordinary user does. Returns whether there were any. */
  public abstract boolean dropSetId() throws IOException;

  /** None unless {@link CryptoFileSystem#keepsAttributes}. */
  public abstract ExtendedAttributes extendedAttributes() throws IOException;

  /** Replaces them all. Fails with EOPNOTSUPP unless {@link CryptoFileSystem#keepsAttributes}. */
  public abstract void setExtendedAttributes(ExtendedAttributes all) throws IOException;

  public abstract byte[] readLink() throws IOException;

  /**
   * Fails on a file that is cut short, unless it is about to be emptied anyway; and with ESTALE if
   * sync has changed it since it was looked up, so that the caller looks again.
   */
  public abstract FileHandle open(boolean write, boolean truncate) throws IOException;

  /** Like {@link #open}, but joins those who have it open even if sync has taken its name. */
  public FileHandle reopen(boolean write, boolean truncate) throws IOException {
    return open(write, truncate);
  }

  /** Fails for a directory that is there only to be renamed or removed. */
  public abstract void requireUsable() throws PosixException;
}
