package coffer.mount.fuse;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Found;
import coffer.fs.OutsideChange;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.NameBytes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Tells the kernel, and programs that watch the mount, of a change from outside. FUSE gives a
 * server no way to raise an inotify event: the kernel raises them only for calls. So this makes the
 * call that would have had that effect, and answers it as a success without doing anything.
 */
final class Announcer {
  /** In the order of announcer.cpp. */
  private enum Call {
    /** Makes nothing, and has the kernel look the name up anew. */
    PROBE,
    MAKE_FILE,
    MAKE_DIRECTORY,
    UNLINK,
    REMOVE_DIRECTORY,
    MODIFY,
    DESCRIBE
  }

  /** While it is set, the mount is left free to be unmounted. */
  volatile boolean paused;

  private final CryptoFileSystem fs;
  private final AtomicLong placeholder = new AtomicLong(1L << 61); // No node's id.
  private volatile Call call = Call.PROBE;
  // Whether the call has got to the last folder on its path, which it says with a STATFS.
  private volatile boolean arrived;

  Announcer(CryptoFileSystem fs) {
    this.fs = fs;
  }

  /** On one thread, which serves no request. */
  void announce(long session, Path mountPoint, OutsideChange change) {
    if (change.node() != 0) {
      Native.expireAttributes(session, change.node());
    }
    String path = change.path().isEmpty() ? "." : change.path();
    boolean folder = change.isDirectory();
    var _ =
        switch (change.what()) {
          case MADE -> make(folder ? Call.MAKE_DIRECTORY : Call.MAKE_FILE, mountPoint, path);
          case CHANGED -> {
            var _ = make(Call.PROBE, mountPoint, path);
            yield make(Call.MODIFY, mountPoint, path);
          }
          case DESCRIBED -> make(Call.DESCRIBE, mountPoint, path);
          // A directory may only have moved, and the kernel would take its own node for dead.
          case REMOVED ->
              (!folder && make(Call.UNLINK, mountPoint, path))
                  || (!make(Call.PROBE, mountPoint, path)
                      && make(folder ? Call.REMOVE_DIRECTORY : Call.UNLINK, mountPoint, path));
        };
  }

  /** Takes every request that those calls make. It changes nothing in the vault. */
  void answer(Operation operation, Request request) throws IOException {
    switch (operation) {
      case STATFS -> {
        arrived = true;
        request.replySpace(fs.space());
      }
      case LOOKUP -> lookup(request);
      case GET_ATTRIBUTES, SET_ATTRIBUTES ->
          request.replyAttributes(fs.node(request.node()).attributes());
      case GET_EXTENDED -> request.replyError(Errno.EOPNOTSUPP);
      case MAKE_NODE, MAKE_DIRECTORY -> {
        if (call == Call.PROBE) {
          throw new PosixException(Errno.EPERM);
        }
        replyPlaceholder(request);
      }
      case UNLINK, REMOVE_DIRECTORY -> {
        if (find(request) instanceof Found back) {
          fs.forget(back.node().id(), 1);
          throw new PosixException(Errno.EPERM);
        }
        request.replyOk();
      }
      default -> request.replyError(Errno.EPERM);
    }
  }

  private void lookup(Request request) throws IOException {
    boolean makes = arrived && (call == Call.MAKE_FILE || call == Call.MAKE_DIRECTORY);
    if (!makes && find(request) instanceof Found found) {
      if (!request.replyEntry(request.name(0), found)) {
        fs.forget(found.node().id(), 1);
      }
    } else if (arrived && (call == Call.UNLINK || call == Call.REMOVE_DIRECTORY)) {
      replyPlaceholder(request);
    } else {
      request.replyError(Errno.ENOENT); // The kernel does not remember that answer.
    }
  }

  private @Nullable Found find(Request request) throws IOException {
    return fs.namespace().lookup(fs.node(request.node()), request.name(0));
  }

  private void replyPlaceholder(Request request) {
    boolean folder = call == Call.MAKE_DIRECTORY || call == Call.REMOVE_DIRECTORY;
    request.replyPlaceholder(placeholder.incrementAndGet(), folder ? Stat.DIRECTORY : Stat.REGULAR);
  }

  @SuppressWarnings("EnumOrdinal") // The bridge has the same order.
  private boolean make(Call next, Path mountPoint, String path) {
    call = next;
    arrived = false;
    return !paused
        && Native.announce(
            next.ordinal(), mountPoint.toString().getBytes(UTF_8), NameBytes.encode("./" + path));
  }
}
