package coffer.mount.fuse;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Found;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Requests that find, make, move and remove names. */
final class NameRequests {
  private static final long RENAME_NOREPLACE = 1;
  private static final long RENAME_EXCHANGE = 2;
  private static final int MOST_LOOKUPS = 100;

  private final CryptoFileSystem fs;
  private final Namespace namespace;
  private final Activity activity;
  private final OpenRetries retries;

  NameRequests(CryptoFileSystem fs, Activity activity, OpenRetries retries) {
    this.fs = fs;
    this.retries = retries;
    this.activity = activity;
    this.namespace = fs.namespace();
  }

  void lookup(Request request) throws IOException {
    String name = request.name(0);
    Found found;
    try {
      found =
          retries.any() && retries.has(request.thread())
              ? findAndHold(request, name)
              : namespace.lookup(parent(request), name);
    } catch (DamageException e) {
      found = namespace.lookupDamaged(parent(request), name);
      if (found == null) {
        throw e;
      }
      activity.damaged(e);
    }
    reply(request, name, found);
  }

  void forget(Request request) throws IOException {
    long[] pairs = request.forgotten();
    for (int i = 0; i < pairs.length; i += 2) {
      fs.forget(pairs[i], pairs[i + 1]);
    }
  }

  void makeNode(Request request) throws IOException {
    int mode = (int) request.number(0);
    String name = request.name(0);
    if ((mode & Stat.TYPE_MASK) != Stat.REGULAR) {
      reply(request, name, namespace.createSpecial(parent(request), name, mode, request.caller()));
      return;
    }
    Namespace.Created created = namespace.createFile(parent(request), name, mode, request.caller());
    created.handle().close();
    reply(request, name, created.found());
  }

  void makeDirectory(Request request) throws IOException {
    String name = request.name(0);
    int mode = (int) request.number(0);
    reply(request, name, namespace.createDirectory(parent(request), name, mode, request.caller()));
  }

  void symlink(Request request) throws IOException {
    String name = request.name(0);
    byte[] target = request.bytes(1);
    reply(request, name, namespace.createLink(parent(request), name, target, request.caller()));
  }

  void link(Request request) throws IOException {
    String name = request.name(0);
    reply(request, name, namespace.link(fs.node(request.number(0)), parent(request), name));
  }

  void unlink(Request request) throws IOException {
    namespace.unlink(parent(request), request.name(0));
    request.replyOk();
  }

  void removeDirectory(Request request) throws IOException {
    namespace.removeDirectory(parent(request), request.name(0));
    request.replyOk();
  }

  void rename(Request request) throws IOException {
    long flags = request.number(1);
    Node newParent = fs.node(request.number(0));
    if (flags == RENAME_EXCHANGE) {
      namespace.exchange(parent(request), request.name(0), newParent, request.name(1));
    } else if (flags == 0 || flags == RENAME_NOREPLACE) {
      namespace.rename(parent(request), request.name(0), newParent, request.name(1), flags == 0);
    } else {
      throw new PosixException(Errno.EINVAL);
    }
    request.replyOk();
  }

  private @Nullable Found findAndHold(Request request, String name) throws IOException {
    for (int i = 0; i < MOST_LOOKUPS; i++) {
      Found found = namespace.lookup(parent(request), name);
      if (found == null) {
        retries.end(request.thread());
        return null;
      }
      if (!found.attributes().isRegular() || retries.hold(request.thread(), found.node())) {
        return found;
      }
      fs.forget(found.node().id(), 1);
    }
    throw new PosixException(Errno.ESTALE); // It is being written over in place.
  }

  private Node parent(Request request) throws PosixException {
    return fs.node(request.node());
  }

  private void reply(Request request, String name, @Nullable Found found) throws IOException {
    if (!request.replyEntry(name, found) && found != null) {
      fs.forget(found.node().id(), 1);
    }
  }
}
