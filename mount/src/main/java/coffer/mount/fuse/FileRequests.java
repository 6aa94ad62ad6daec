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

  private final CryptoFileSystem fs;
  private final Activity activity;
  private final WriteCoalescer coalescer;
  private final AttributeCheck attributes;
  private final OpenRetries retries;
  private final Handles<FileHandle> handles = new Handles<>();

  FileRequests(
      CryptoFileSystem fs,
      Activity activity,
      WriteCoalescer coalescer,
      AttributeCheck attributes,
      OpenRetries retries) {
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
    // On a retry it is unchanged since it was held, which says nothing of the kernel's pages.
    if (!request.replyOpened(handle, !retry && file.isUnchanged())) {
      handles.remove(handle).close();
    }
  }

  void create(Request request) throws IOException {
    String name = request.name(0);
    boolean exclusive = request.flag(1);
    Namespace.Created created;
    try {
      created =
          fs.namespace()
              .createFile(fs.node(request.node()), name, (int) request.number(0), request.caller());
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
    if (request.flag(2)) { // O_SYNC or O_DSYNC. On an uncached handle, no fsync follows.
      coalescer.flush();
      file.write(request.number(1), data);
      file.sync(false);
      request.replyWritten(size);
    } else if (coalescer.take(file, request.number(1), data)) {
      request.replyWritten(size);
    } else {
      // The data stays in this thread's buffer until it asks for the next request.
      file.write(request.number(1), data, () -> request.replyWritten(size));
    }
    activity.wrote(size);
  }

  void allocate(Request request) throws IOException {
    if (request.flag(3)) { // There are no holes to punch, and no space to reserve past the end.
      throw new PosixException(Errno.EOPNOTSUPP);
    }
    file(request).allocate(request.number(1) + request.number(2));
    request.replyOk();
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
