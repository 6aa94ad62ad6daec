package coffer.files;

import coffer.fs.CryptoFileSystem;
import coffer.fs.FileHandle;
import coffer.fs.Found;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.internal.PlainNames;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.NameBytes;
import coffer.vault.VaultException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Changes a vault so that no name ever leads to half of what it is given. */
final class Saver implements Closeable {
  private static final ThreadLocal<ByteBuffer> ROOM =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(FileHandle.MAX_READ));

  private final CryptoFileSystem fs;
  private final Namespace names;
  private final Set<String> draftFolders = new HashSet<>();

  Saver(CryptoFileSystem fs) {
    this.fs = fs;
    names = fs.namespace();
  }

  boolean write(String path, int mode, boolean replace, Session.Source source)
      throws IOException, VaultException {
    try (Route route = Route.make(fs, path, true)) {
      Found old = route.found();
      refuseFolder(old);
      if (old != null && !replace) {
        return false;
      }
      // Without a name, it is gone if this is interrupted.
      Namespace.Created made =
          names.createNameless(
              route.parent(), old == null ? mode : old.attributes().permissions(), Route.US);
      Node node = route.hold(made.found()).node();
      try (FileHandle file = made.handle()) {
        copy(source, file);
        if (old != null && !old.node().extendedAttributes().isEmpty()) {
          node.setExtendedAttributes(old.node().extendedAttributes());
        }
        file.sync(false);
        if (old == null && tryToName(route, node)) {
          return true;
        }
        if (replace) {
          String draft = draftName();
          route.hold(names.link(node, route.parent(), draft));
          moveIntoPlace(route, draft);
        }
        return replace;
      }
    }
  }

  void makeFolder(String path, int mode) throws IOException {
    try (Route route = Route.make(fs, path, true)) {
      if (route.found() == null) {
        route.makeFolder(mode);
      }
      if (!route.require().attributes().isDirectory()) {
        throw new PosixException(Errno.ENOTDIR);
      }
    }
  }

  void makeLink(String path, String target) throws IOException {
    try (Route route = Route.make(fs, path, false)) {
      refuseFolder(route.found());
      String name = route.found() == null ? route.name() : draftName();
      route.hold(names.createLink(route.parent(), name, NameBytes.encode(target), Route.US));
      if (route.found() != null) {
        moveIntoPlace(route, name);
      }
    }
  }

  void removeAnyLink(String path) throws IOException {
    try (Route route = Route.find(fs, path, false)) {
      if (route.found() instanceof Found found && Route.isLink(found)) {
        names.unlink(route.parent(), route.name());
      }
    }
  }

  String draftFolder() throws IOException {
    String name = draftName();
    makeFolder(name, 0755);
    draftFolders.add(name);
    return name;
  }

  void publish(String draft, String path) throws IOException {
    try (Route route = Route.make(fs, path, true)) {
      if (!draftFolders.contains(draft) || route.path().equals("/")) {
        throw new PosixException(Errno.EINVAL);
      }
      names.rename(fs.root(), draft, route.parent(), route.name(), true);
      draftFolders.remove(draft);
    }
  }

  @Override
  public void close() throws IOException {
    for (String draft : draftFolders) {
      delete(fs.root(), draft);
    }
    draftFolders.clear();
  }

  private static void copy(Session.Source source, FileHandle file)
      throws IOException, VaultException {
    ByteBuffer room = ROOM.get();
    long at = 0;
    for (source.fill(room.clear()); room.position() > 0; source.fill(room.clear())) {
      int length = room.position();
      file.write(at, room.flip());
      at += length;
    }
  }

  /** Returns false if the name has been taken meanwhile. */
  private boolean tryToName(Route route, Node node) throws IOException {
    try {
      route.hold(names.link(node, route.parent(), route.name()));
      return true;
    } catch (PosixException e) {
      e.throwUnless(Errno.EEXIST);
      return false;
    }
  }

  private void moveIntoPlace(Route route, String draft) throws IOException {
    try {
      names.rename(route.parent(), draft, route.parent(), route.name(), true);
    } catch (IOException e) {
      delete(route.parent(), draft);
      throw e;
    }
  }

  private void delete(Node parent, String name) throws IOException {
    if (!(names.lookup(parent, name) instanceof Found found)) {
      return;
    }
    try {
      if (found.attributes().isDirectory()) {
        for (Name child : names.list(found.node())) {
          delete(found.node(), child.plain());
        }
        names.removeDirectory(parent, name);
      } else {
        names.unlink(parent, name);
      }
    } finally {
      fs.forget(found.node().id(), 1);
    }
  }

  private static void refuseFolder(@Nullable Found there) throws PosixException {
    if (there != null && there.attributes().isDirectory()) {
      throw new PosixException(Errno.EISDIR);
    }
  }

  private static String draftName() {
    return PlainNames.DRAFT + UUID.randomUUID().toString().substring(0, 8);
  }
}
