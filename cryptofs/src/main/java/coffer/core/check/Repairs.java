package coffer.core.check;

import static coffer.core.store.Permissions.OWNER_ALL;

import coffer.core.content.Buffers;
import coffer.core.content.Operation;
import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.nodes.NameOperations;
import coffer.core.store.BlockScan;
import coffer.core.store.BlockScan.Loss;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.Names;
import coffer.core.store.Permissions;
import coffer.core.store.Storage;
import coffer.core.store.StoredNames;
import coffer.core.view.View;
import coffer.fs.ExtendedAttributes;
import coffer.fs.FileHandle;
import coffer.fs.Found;
import coffer.fs.Kind;
import coffer.fs.Namespace;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.FileKind;
import coffer.sgx.NameBytes;
import coffer.sgx.internal.Messages;
import com.google.common.base.Splitter;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** The steps that fixes are made of. They add and move, and delete nothing but their own work. */
final class Repairs implements Closeable {
  static final String LOST_AND_FOUND = "lost+found";

  private static final int SHORT_KEY = 8;
  private static final Splitter SLASH = Splitter.on('/').omitEmptyStrings();

  private final FileTree tree;
  private final View view;
  private final NameOperations namespace;
  private final Runnable progress;
  private final List<Inode> held = new ArrayList<>();
  private final ByteBuffer run = ByteBuffer.allocateDirect(Buffers.MAX_REQUEST);
  // Unique, so that repairs on two devices give a sync client nothing to conflict over.
  private final String stamp =
      DateTimeFormatter.ofPattern("uuuuMMdd-HHmmss-").withZone(ZoneOffset.UTC).format(Instant.now())
          + UUID.randomUUID().toString().substring(0, 4);

  Repairs(FileTree tree, Runnable progress) {
    this.tree = tree;
    this.view = tree.view;
    this.namespace = tree.namespace;
    this.progress = progress;
  }

  /** Copies what is readable, each byte at its old offset. Returns the copy's plain path. */
  String salvage(String path, Entry entry, Loss loss) throws IOException {
    namespace.exclusively(() -> requireStill(entry, loss.version()));
    String folder = path.substring(0, path.lastIndexOf('/'));
    Inode parent = directoryAt(folder);
    return writingTo(
        parent.directory().place(),
        () -> {
          String original = path.substring(folder.length() + 1);
          String draft = freeName(parent.directory(), original, "salvage unfinished");
          Stat old = tree.keeper.shown(entry, null, loss.version());
          ExtendedAttributes extended = tree.keeper.extended(entry, null, old);
          Namespace.Created made =
              namespace.createFile(parent, draft, old.permissions(), old.owner());
          Inode node = hold(made.found());
          try (FileHandle copy = made.handle()) {
            BlockScan.Sink sink =
                (offset, plain) -> {
                  copy.write(offset, run.clear().put(plain).flip());
                  progress.run();
                };
            BlockScan.whole(tree.storage, entry.payload(), FileKind.CONTENTS, sink);
            if (!extended.isEmpty()) {
              node.setExtendedAttributes(extended);
            }
            node.setTimes(old.accessed(), old.modified());
            copy.sync(false);
          } catch (IOException | RuntimeException e) {
            namespace.unlink(parent, draft);
            throw e;
          }
          String name = freeName(parent.directory(), original, "salvaged");
          namespace.rename(parent, draft, parent, name, false);
          tree.sync(parent);
          return folder + '/' + name;
        });
  }

  /** Moves an entry's payload out of {@code d/}, unchanged. Returns where it is now. */
  String quarantine(Entry entry, Stat version) throws IOException {
    return namespace.exclusively(
        () ->
            writingTo(
                entry.place().parent(),
                () -> {
                  requireStill(entry, version);
                  String moved = tree.entries.removing(entry, () -> quarantine(entry.payload()));
                  keepLongName(entry);
                  view.entries.tidy(entry);
                  view.links.removed(entry);
                  return moved;
                }));
  }

  /** Moves an entry whose name is lost into a directory. Returns its name there. */
  String giveName(Entry entry, Directory into) throws IOException {
    Operation<String> move =
        () -> {
          String name = freeName(into, entry.name().plain(), "");
          Entry to = view.entries.plan(into, name, entry.kind());
          requireStill(entry, entry.payload().stat());
          keepLongName(entry);
          tree.entries.move(entry, to);
          view.links.moved(entry, to);
          return name;
        };
    return namespace.exclusively(() -> writingTo(entry.place().parent(), move));
  }

  void recreate(Directory directory) throws IOException {
    namespace.exclusively(
        () -> {
          Place folder = directory.regular();
          Stat inTheWay = folder.statIfExists();
          if (inTheWay != null && !inTheWay.isDirectory()) {
            quarantine(folder);
          }
          tree.deletedFolders.recreate(directory);
          return folder;
        });
  }

  /** Returns where the old one is now. */
  String renewBackup(Directory directory, Place backup) throws IOException {
    Operation<String> renew =
        () -> {
          String moved = quarantine(backup);
          view.directories.writeBackup(directory, backup);
          return moved;
        };
    return namespace.exclusively(() -> writingTo(backup.parent(), renew));
  }

  /** Returns the directory's new plain path. */
  String attach(Directory orphan) throws IOException {
    Directory into = lostAndFound().directory();
    return namespace.exclusively(
        () -> {
          String name = freeName(into, orphan.key().substring(0, SHORT_KEY), "");
          Entry entry = view.entries.plan(into, name, Kind.DIRECTORY);
          view.entries.prepare(entry);
          tree.entries.relink(entry, orphan);
          return '/' + LOST_AND_FOUND + '/' + name;
        });
  }

  /** Moves what these folders hold into a new directory, and returns its plain path. */
  String gather(List<Place> folders) throws IOException {
    Inode parent = lostAndFound();
    String name =
        freeName(parent.directory(), folders.getFirst().name().substring(0, SHORT_KEY), "");
    Directory into = hold(namespace.createDirectory(parent, name, OWNER_ALL, owner())).directory();
    tree.sync(parent); // Or a power cut could leave the entries in another orphan.
    for (Place folder : folders) {
      for (Entry entry : Orphans.entriesIn(into, folder)) {
        giveName(entry, into);
      }
    }
    return '/' + LOST_AND_FOUND + '/' + name;
  }

  /** Keeps the account in the vault: nothing else says what a salvaged copy lacks. */
  void record(String account) throws IOException {
    String name = "repair " + stamp + ".txt";
    Namespace.Created made = namespace.createFile(lostAndFound(), name, 0600, owner());
    hold(made.found());
    try (FileHandle file = made.handle()) {
      file.write(0, ByteBuffer.wrap(NameBytes.encode(account)));
    }
    tree.storage.vault.syncFileSystem();
  }

  @Override
  public void close() throws IOException {
    for (Inode node : held) {
      tree.nodes.forget(node.id(), 1);
    }
  }

  /** What a program goes on to write to a file that was moved away would be out of sight. */
  private Stat requireStill(Entry entry, Stat version) throws IOException {
    Inode node = tree.nodes.at(entry);
    if (node != null && node.isOpen()) {
      throw new IOException(Messages.get("repair.open"));
    }
    if (!entry.payload().stat().isSameVersion(version)) {
      throw new IOException(Messages.get("repair.changed"));
    }
    return version;
  }

  private String quarantine(Place stored) throws IOException {
    Place target = tree.storage.vault.place();
    for (String part :
        SLASH.split(Storage.QUARANTINE + '/' + stamp + '/' + stored.parent().path())) {
      target = target.resolve(part);
      target.mkdir(Storage.DIRECTORY_MODE);
    }
    stored.renameTo(target.resolve(stored.name()));
    return target.resolve(stored.name()).path();
  }

  /** It would be deleted with the entry's folder, once that holds no other version. */
  private void keepLongName(Entry entry) throws IOException {
    List<String> others = new ArrayList<>(entry.isFolder() ? entry.place().list() : List.of());
    others.remove(entry.payload().name());
    if (others.stream().allMatch(StoredNames::isLongName)) {
      for (String file : others) {
        quarantine(entry.place().resolve(file));
      }
    }
  }

  private Inode lostAndFound() throws IOException {
    Inode root = tree.root;
    Found found = namespace.lookup(root, LOST_AND_FOUND);
    if (found != null && !found.attributes().isDirectory()) {
      hold(found);
      throw new IOException(Messages.get("repair.notFolder", LOST_AND_FOUND));
    }
    Operation<Found> make =
        () -> namespace.createDirectory(root, LOST_AND_FOUND, OWNER_ALL, owner());
    return hold(found != null ? found : writingTo(root.directory().place(), make));
  }

  private Inode directoryAt(String path) throws IOException {
    Inode node = tree.root;
    for (String name : SLASH.split(path)) {
      Found found = namespace.lookup(node, name);
      if (found == null) {
        throw new PosixException(Errno.ENOENT);
      }
      node = hold(found);
    }
    return node;
  }

  /** For example {@code report (salvaged 2).pdf}, or with no label {@code unnamed (2)}. */
  private String freeName(Directory directory, String original, String label) throws IOException {
    for (int number = 1; ; number++) {
      String name = Names.marked(original, (number == 1 ? label : label + ' ' + number).strip());
      if (!view.entries.isTaken(directory, name)) {
        return name;
      }
    }
  }

  private Inode hold(Found found) {
    held.add(Inode.of(found));
    return Inode.of(found);
  }

  private Owner owner() throws IOException {
    return tree.root.attributes().owner();
  }

  private static <T> T writingTo(Place folder, Operation<T> change) throws IOException {
    return Permissions.despiteMode(folder, OWNER_ALL, change);
  }
}
