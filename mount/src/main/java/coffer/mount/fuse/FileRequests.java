package coffer.mount.fuse;

import coffer.fs.CryptoFileSystem;
import coffer.fs.FileHandle;
import coffer.fs.Found;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Requests on a file's contents and attributes. */
final class FileRequests {
  private static final long ABSENT = -1;

  // The flags of fallocate.
  private static final long KEEP_SIZE = 0x01;
  private static final long PUNCH_HOLE = 0x02;
  private static final long ZERO_RANGE = 0x10;

  /** The caller asks again for the rest, and others get their turn in between. */
  private static final long LONGEST_COPY = 64 << 20;

  private static final ThreadLocal<ByteBuffer> COPIED =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(FileHandle.MAX_READ));

  private final CryptoFileSystem fs;
  private final Activity activity;
  private final WriteCoalescer coalescer;
  private final AttributeCheck attributes;
  private final OpenRetries retries;
  private final SleepGuard sleep;
  private final Handles<FileHandle> handles = new Handles<>();

  FileRequests(
      CryptoFileSystem fs,
      Activity activity,
      WriteCoalescer coalescer,
      AttributeCheck attributes,
      OpenRetries retries,
      SleepGuard sleep) {
    this.sleep = sleep;
    this.retries = retries;
    this.attributes = attributes;
    this.fs = fs;
    this.activity = activity;
    this.coalescer = coalescer;
  }

  void open(Request request) throws IOException {
    boolean retry = isRetry(request);
    FileHandle file = open(request, retry, request.flag(0), request.flag(1));
    long handle = handles.add(file);
    if (request.dropsSetId()) {
      try {
        dropSetId(request);
      } catch (IOException e) {
        handles.remove(handle).close();
        throw e;
      }
    }
    // On a retry it is unchanged since it was held, which says nothing of the kernel's pages.
    if (!request.replyOpened(handle, !retry && file.isUnchanged())) {
      file.markNotHandedOut();
      handles.remove(handle).close();
    }
  }

  void create(Request request) throws IOException {
    String name = request.name(0);
    boolean exclusive = request.flag(1);
    Namespace.Created created;
    try {
      Node parent = fs.node(request.node());
      int mode = (int) request.number(0);
      created =
          request.isNameless()
              ? fs.namespace().createNameless(parent, mode, request.caller())
              : fs.namespace().createFile(parent, name, mode, request.caller());
    } catch (PosixException e) {
      // The file arrived from outside after the kernel saw none. ESTALE makes it look again.
      throw e.errno() == Errno.EEXIST && !exclusive ? retries.begin(request.thread()) : e;
    }
    long handle = handles.add(created.handle());
    if (exclusive) {
      Found found = created.found();
      attributes.createdExclusively(
          handle, found.node().id(), (int) request.number(0), found.attributes());
    }
    // Copies and saves create exclusively, write once and read nothing back. Caching their plain
    // pages beside the stored ones would cost as much as sealing them.
    if (!request.replyCreated(name, created.found(), handle, /* uncached= */ exclusive)) {
      attributes.released(handle);
      handles.remove(handle).close();
      fs.forget(created.found().node().id(), 1);
    }
  }

  void read(Request request) throws IOException {
    if (request.number(2) > FileHandle.MAX_READ) { // A short read would pass for the file's end.
      throw new PosixException(Errno.EINVAL);
    }
    ByteBuffer data = file(request).read(request.number(1), (int) request.number(2));
    activity.read(data.remaining());
    request.replyData(data);
  }

  void write(Request request) throws IOException {
    ByteBuffer data = request.data();
    int size = data.remaining();
    FileHandle file = file(request);
    dropSetId(request);
    if (request.flag(2)) { // O_SYNC or O_DSYNC. On an uncached handle, no fsync follows.
      coalescer.flush();
      file.write(request.number(1), data);
      file.sync(false);
      request.replyWritten(size);
    } else if (sleep.isArmed()) {
      file.write(request.number(1), data);
      request.replyWritten(size);
    } else if (coalescer.take(file, request.number(1), data)) {
      request.replyWritten(size);
    } else {
      // The data stays in this thread's buffer until it asks for the next request.
      file.write(request.number(1), data, () -> request.replyWritten(size));
    }
    activity.wrote(size);
  }

  /** There are no holes, so punching one writes zeros. */
  void allocate(Request request) throws IOException {
    long mode = request.number(3);
    if ((mode & ~(KEEP_SIZE | PUNCH_HOLE | ZERO_RANGE)) != 0) {
      throw new PosixException(Errno.EOPNOTSUPP);
    }
    FileHandle file = file(request);
    long end = request.number(1) + request.number(2);
    dropSetId(request);
    if ((mode & (PUNCH_HOLE | ZERO_RANGE)) != 0) {
      file.zero(request.number(1), request.number(2));
    }
    if ((mode & KEEP_SIZE) == 0) {
      file.allocate(end);
    } else if ((mode & PUNCH_HOLE) == 0) {
      file.reserve(end);
    }
    request.replyOk();
  }

  /** Each file has a key of its own, so the bytes are opened and sealed again. */
  void copyRange(Request request) throws IOException {
    FileHandle target = file(request);
    FileHandle source = handles.get(request.number(3));
    long wanted = Math.min(request.number(2), LONGEST_COPY);
    dropSetId(request);
    int done = 0;
    try {
      for (int count = -1; done < wanted && count != 0; done += count) {
        int most = (int) Math.min(wanted - done, FileHandle.MAX_READ);
        ByteBuffer run =
            COPIED.get().clear().put(source.read(request.number(4) + done, most)).flip();
        count = run.remaining();
        if (count > 0) {
          target.write(request.number(1) + done, run);
        }
      }
    } catch (IOException e) {
      if (done == 0) { // Otherwise the next call meets it.
        throw e;
      }
    }
    activity.read(done);
    activity.wrote(done);
    request.replyWritten(done);
  }

  private void dropSetId(Request request) throws IOException {
    if (request.dropsSetId() && fs.node(request.node()).dropSetId()) {
      request.expireAttributes();
    }
  }

  void sync(Request request) throws IOException {
    file(request).sync(request.flag(1));
    request.replyOk();
  }

  void release(Request request) throws IOException {
    attributes.released(request.number(0));
    handles.remove(request.number(0)).close();
    request.replyOk();
  }

  /** The kernel releases nothing once the mount is gone, and closing may have writes to keep. */
  void releaseAll() {
    coalescer.flush();
    for (FileHandle file : handles.removeAll()) {
      try {
        file.close();
      } catch (IOException e) {
        activity.report(e);
      }
    }
  }

  /** In this order: a new owner clears set-id bits, and a new size moves the times. */
  void setAttributes(Request request) throws IOException {
    Node node = fs.node(request.node());
    Owner owner = new Owner((int) request.number(2), (int) request.number(3));
    if (request.number(2) != ABSENT || request.number(3) != ABSENT) {
      node.setOwner(owner);
    }
    dropSetId(request);
    if (request.number(1) != ABSENT) {
      node.setMode((int) request.number(1));
    }
    if (request.number(4) != ABSENT) {
      truncate(request, request.number(4));
    }
    Timestamp accessed = new Timestamp(request.number(5), request.number(6));
    Timestamp modified = new Timestamp(request.number(7), request.number(8));
    if (accessed.nanos() != Timestamp.KEEP.nanos() || modified.nanos() != Timestamp.KEEP.nanos()) {
      node.setTimes(accessed, modified);
    }
    Stat now = node.attributes();
    attributes.requireOwner(owner, now);
    if (request.number(1) != ABSENT) {
      attributes.requireMode(node.id(), (int) request.number(1), now);
    }
    attributes.requireModified(modified, now);
    request.replyAttributes(now);
  }

  private void truncate(Request request, long size) throws IOException {
    if (request.number(0) != ABSENT) {
      file(request).truncate(size);
      return;
    }
    try (FileHandle file = open(request, isRetry(request), true, size == 0)) {
      if (size > 0) {
        file.truncate(size);
      }
    }
  }

  private boolean isRetry(Request request) throws IOException {
    return retries.any() && retries.has(request.thread());
  }

  private FileHandle open(Request request, boolean retry, boolean write, boolean truncate)
      throws IOException {
    Node node = fs.node(request.node());
    if (retry) {
      try {
        return node.reopen(write, truncate);
      } finally {
        retries.end(request.thread());
      }
    }
    try {
      return node.open(write, truncate);
    } catch (PosixException e) {
      throw e.errno() == Errno.ESTALE ? retries.begin(request.thread()) : e;
    }
  }

  private FileHandle file(Request request) throws PosixException {
    return handles.get(request.number(0));
  }
}
