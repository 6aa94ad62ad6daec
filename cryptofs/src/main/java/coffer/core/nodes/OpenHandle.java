package coffer.core.nodes;

import coffer.core.content.ContentFile;
import coffer.core.content.SeenBlocks;
import coffer.core.store.Entry;
import coffer.core.store.Permissions;
import coffer.fs.DamageException;
import coffer.fs.FileHandle;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** One opening of a file. It tells the journal and the history of what it reads and writes. */
final class OpenHandle extends FileHandle {
  // Below this, reserving the space costs about as much as writing.
  private static final int EARLY_WRITE = 64 << 10;

  private static final long ALL = Long.MAX_VALUE;

  private final Inode node;
  private final OpenFile file;
  private final FileTree tree;
  private final boolean writable;
  private boolean unchanged;
  private boolean dropsPages;
  private boolean closed;
  // All guarded by the file's lock.
  private boolean created = true; // Only a handle that creates its file is never started.
  private boolean wrote;
  private int lossesAtOpen;

  OpenHandle(Inode node, OpenFile file, FileTree tree, boolean writable) {
    this.node = node;
    this.file = file;
    this.tree = tree;
    this.writable = writable;
    file.generation = file.generation < 0 ? tree.writes.generation() : file.generation;
  }

  @Override
  public boolean isUnchanged() {
    return unchanged;
  }

  @Override
  public void markNotHandedOut() {
    dropsPages = false;
  }

  @Override
  public ByteBuffer read(long offset, int length) throws IOException {
    Lock lock = file.lock.readLock();
    lock.lock();
    try {
      if (lossesAtOpen != file.losses) {
        throw new PosixException(Errno.ESTALE);
      }
      return file.read(offset, length);
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void write(long offset, ByteBuffer data) throws IOException {
    write(offset, data, () -> {});
  }

  @Override
  public void write(long offset, ByteBuffer data, Runnable accepted) throws IOException {
    boolean[] early = {false};
    changeAt(
        offset,
        contents -> {
          early[0] =
              data.remaining() >= EARLY_WRITE && contents.reserveAppend(offset, data.remaining());
          if (early[0]) {
            acceptThenStore(offset, data, accepted);
          } else {
            contents.write(offset, data);
          }
        });
    if (!early[0]) {
      accepted.run();
    }
  }

  @Override
  public int promise(long offset, int length, int most) throws IOException {
    int[] promised = {0};
    if (file.contents.gainsByWaiting(offset, length)) {
      changeAt(offset, contents -> promised[0] = contents.promise(offset, length, most));
    }
    return promised[0];
  }

  @Override
  public void writePromised(long offset, ByteBuffer data) throws IOException {
    boolean stored = false;
    try {
      changeAt(offset, contents -> contents.write(offset, data));
      stored = true;
    } catch (PosixException e) {
      throw lost(e);
    } finally {
      if (!stored) {
        file.lostWrite = true;
      }
    }
  }

  @Override
  public void truncate(long size) throws IOException {
    change(size, contents -> contents.truncate(size));
  }

  @Override
  public void allocate(long size) throws IOException {
    change(ALL, contents -> contents.extend(size));
  }

  @Override
  public void reserve(long size) throws IOException {
    requireWritable();
    exclusively(
        contents -> {
          Stat before = file.backing.place().stat();
          if (file.isIntact()) {
            contents.reserve(size);
            // It changes nothing, and a sync client need not think so.
            Permissions.ifSupported(
                () -> file.backing.place().setTimes(Timestamp.KEEP, before.modified()));
            file.restamp();
          }
        });
  }

  @Override
  public void zero(long offset, long length) throws IOException {
    change(ALL, contents -> contents.zero(offset, length));
  }

  @Override
  public void sync(boolean dataOnly) throws IOException {
    keepWrites();
    long[] since = {0};
    exclusively(contents -> since[0] = contents.guard.uncover());
    file.settled().sync(dataOnly);
    requireNoLostWrite();
    file.contents.guard.synced(since[0]);
    tree.storage.structure.sync();
    if (!dataOnly) {
      tree.syncAttributes(node);
    }
  }

  @Override
  public void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    try {
      keepWrites();
    } catch (PosixException e) {
      if (Errno.isShortOfDescriptors(e.errno())) { // Nothing says that it has been taken away.
        throw new DamageException(
            DamageException.Category.NOTICE,
            "",
            Messages.get("write.closedUnchecked", e.getMessage()));
      }
      throw new DamageException(node.storedPath(), Messages.get("write.takenAway", e.getMessage()));
    } finally {
      if (writable) {
        tree.observer.closed(file.contents);
        exclusively(
            _ -> {
              if (wrote && --file.writers == 0) {
                endVersion();
              }
              if ((wrote || created) && file.writers == 0) {
                tree.hardLinks.wrote(node);
                tree.versions.wrote(node, file);
              }
            });
      }
      if (dropsPages) {
        node.mayHaveOldPages = false;
      }
      node.release(file);
    }
  }

  /** Finishes opening. */
  void start(boolean truncate) throws IOException {
    exclusively(
        _ -> {
          created = false;
          node.requireCurrent();
          Stat now = file.stamp();
          if (now != null && !file.isIntact()) {
            throw new PosixException(Errno.ESTALE);
          }
          lossesAtOpen = file.losses;
          if (truncate) {
            introduce(true);
            truncate(0);
          } else {
            resume(now == null ? null : file.stamp());
            introduce(false);
            dropsPages = !unchanged;
          }
        });
  }

  /** Holds the file against the journal, with no rename between its name and its contents. */
  private void introduce(boolean toEmpty) throws IOException {
    if (file.contents.verifier != null) {
      tree.view.lock.sharing(
          () -> {
            if (!node.isRemoved() && node.entry() instanceof Entry entry) {
              tree.observer.opened(entry, file.contents, toEmpty);
              if (!node.others.isEmpty()) {
                tree.observer.named(node);
              }
            }
            return node;
          });
    }
  }

  private Stat load() throws IOException {
    try {
      return file.load();
    } catch (DamageException e) {
      if (node.entry() instanceof Entry entry) {
        tree.observer.failed(entry);
      }
      throw e;
    }
  }

  /** With null, this is the first handle, and loads the file. */
  private void resume(@Nullable Stat loaded) throws IOException {
    Stat cached = node.version;
    SeenBlocks seen = node.seen;
    if (loaded == null) {
      file.contents.seen = new SeenBlocks(tree.storage.geometry); // A failed load leaves some.
    }
    Stat now = loaded == null ? load() : loaded;
    boolean same = cached != null && seen != null && cached.isSameVersion(now);
    if (!same) {
      node.mayHaveOldPages = true;
    }
    unchanged = !node.mayHaveOldPages;
    if (loaded == null) {
      node.requireSize(file.contents.size());
    }
    if (loaded == null && same && seen != null) {
      file.contents.seen = seen;
    }
    node.seen = file.contents.seen;
    node.version = now;
  }

  /** What this handle wrote must not vanish with a file that sync has taken away. */
  private void keepWrites() throws IOException {
    if (writable) {
      exclusively(
          _ -> {
            if (wrote) {
              tree.rewrites.keepReachable(node, file, ALL);
            }
          });
    }
  }

  private void acceptThenStore(long offset, ByteBuffer data, Runnable accepted) throws IOException {
    node.mayLag = true;
    boolean stored = false;
    file.storing.lock();
    try {
      accepted.run();
      file.contents.write(offset, data);
      stored = true;
    } catch (PosixException e) {
      throw lost(e);
    } finally {
      file.lostWrite = !stored;
      file.storing.unlock();
    }
  }

  private DamageException lost(PosixException cause) {
    return new DamageException(node.storedPath(), Messages.get("write.lost", cause.getMessage()));
  }

  private void requireWritable() throws PosixException {
    if (!writable) {
      throw new PosixException(Errno.EBADF);
    }
    tree.requireWritable();
  }

  private void requireNoLostWrite() throws PosixException {
    if (file.lostWrite) {
      throw new PosixException(Errno.EIO);
    }
  }

  private interface ContentStep {
    void apply(ContentFile contents) throws IOException;
  }

  private void changeAt(long offset, ContentStep write) throws IOException {
    change(ALL, offset, write);
  }

  private void change(long kept, ContentStep step) throws IOException {
    change(kept, -1, step);
  }

  /** No more than {@code kept} of the present bytes outlast the step. A write has an offset. */
  private void change(long kept, long offset, ContentStep step) throws IOException {
    requireWritable();
    exclusively(
        contents -> {
          Lock gate = tree.writes.shared();
          gate.lock();
          try {
            apply(contents, kept, offset == contents.size(), step);
          } finally {
            gate.unlock();
          }
        });
  }

  private void apply(ContentFile contents, long kept, boolean appends, ContentStep step)
      throws IOException {
    requireNoLostWrite();
    boolean usable = file.stamp() != null; // If not, the step empties the file.
    tree.rewrites.leaveToHistory(node, file, kept);
    int generation = tree.writes.generation();
    if ((!wrote && !created) || file.generation != generation) {
      beginVersion(kept == 0, appends && usable);
      file.generation = generation;
    }
    if (!wrote) {
      file.writers++;
      wrote = true;
    }
    if (usable) {
      tree.rewrites.beforeChange(node, file, kept);
    }
    if (kept == 0) {
      tree.rewrites.beforeEmptying(node, file);
    }
    tree.observer.beforeWrite(contents, kept > 0);
    node.version = null;
    if (node.unnamed.modified() != null) {
      node.unnamed = new Metadata(node.unnamed.mode(), null, node.unnamed.extended());
    }
    try {
      step.apply(contents);
      usable = true;
    } finally {
      if (usable) {
        file.restamp();
      }
    }
  }

  /** On a handle's first change, since the close before it may be reported later than that. */
  private void beginVersion(boolean emptying, boolean appends) throws IOException {
    if (node.isRemoved() || !file.isIntact() || (file.mayHaveMoved && !node.isInPlace())) {
      return;
    }
    endVersion();
    file.contents.edit =
        tree.versions.changing(node, file.backing, emptying, appends ? file.contents.tail() : null);
  }

  private void endVersion() {
    if (file.contents.edit != null) {
      file.contents.edit.end();
      file.contents.edit = null;
    }
  }

  private void exclusively(ContentStep step) throws IOException {
    Lock lock = file.lock.writeLock();
    lock.lock();
    try {
      step.apply(file.contents);
    } finally {
      lock.unlock();
    }
  }
}
