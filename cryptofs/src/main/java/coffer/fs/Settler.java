package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.Crash.Suspect;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.FileKind;
import coffer.sgx.MissingKeyException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Settles what a crash left in flight, before anything else reads the vault. It touches only what
 * this device may have been writing: anything else that is broken is damage, or is still arriving.
 */
final class Settler {
  private static final int OWNER_ALL = 0700;
  private static final int OWNER_READ_WRITE = 0600;

  private final Storage storage;
  private final Directories directories;
  private final Crash crash;
  private final Path kept;
  private final Consumer<DamageException> report;

  private final List<Place> folderLinks = new ArrayList<>();
  private final List<Place> tornIdBackups = new ArrayList<>();

  /** Whatever is cut off or taken out, and might still be of use, is copied to {@code kept}. */
  Settler(Storage storage, Crash crash, Path kept, Consumer<DamageException> report) {
    this.storage = storage;
    this.directories = new Directories(storage);
    this.crash = crash;
    this.kept = kept;
    this.report = report;
  }

  void settle() throws IOException {
    walk(storage.vault.place().resolve(Directories.DATA), 0);
    if (!tornIdBackups.isEmpty()) {
      settleFolders();
    }
    storage.vault.syncFileSystem();
  }

  /** Depth 2 is a directory's folder, and depth 3 an entry's. */
  private void walk(Place folder, int depth) throws IOException {
    Permissions.despiteMode(
        folder,
        OWNER_ALL,
        () -> {
          for (Place.Child child : folder.children()) {
            Place place = folder.resolve(child.name());
            try {
              if (child.isFolder() && depth < 3) {
                walk(place, depth + 1);
              } else if (!child.isFolder() && depth >= 2) {
                visit(place, depth == 3);
              }
            } catch (PosixException e) {
              if (place.statIfExists() != null) { // If not, a sync client has just moved it.
                throw e;
              }
            }
          }
          return folder;
        });
  }

  private void visit(Place place, boolean inEntry) throws IOException {
    String name = place.name();
    Kind kind =
        inEntry ? StoredNames.payloadKind(name) : StoredNames.holdsData(name) ? Kind.FILE : null;
    if (kind == Kind.DIRECTORY) {
      folderLinks.add(place);
    }
    Stat stat = place.stat();
    if (!stat.isRegular() || crash.wasWrittenSince(stat)) {
      return;
    }
    boolean born = crash.wasBorn(place, stat);
    try {
      if (kind == Kind.FILE && (crash.wasTouched(stat) || crash.inodes.contains(stat.inode()))) {
        settleFile(place, stat, born);
      } else if (born && kind == Kind.DIRECTORY && !isWhole(() -> directories.at(place))) {
        removeEntry(place);
      } else if (born && kind == Kind.LINK && !isWhole(place, FileKind.LINK_TARGET)) {
        removeEntry(place);
      } else if (born && name.equals(Names.LONG_NAME_FILE) && stat.size() == 0) {
        Entries.removeHusk(place.parent());
      } else if (born
          && name.equals(Directories.ID_BACKUP)
          && !isWhole(place, FileKind.DIRECTORY_ID)) {
        tornIdBackups.add(place);
      }
    } catch (MissingKeyException _) {
      // Another device's, under a key that has not arrived.
    }
  }

  private void settleFile(Place place, Stat stat, boolean born) throws IOException {
    try (Descriptor file = open(place, Access.READ)) {
      ByteBuffer header = Buffers.stored().limit(storage.geometry.header);
      file.read(header, 0);
      Suspect suspect = crash.suspects.getOrDefault(header.flip(), new Suspect());
      boolean known = crash.suspects.containsKey(header);
      boolean fresh = born ? !suspect.synced : !known && crash.emptiedInodes.contains(stat.inode());
      long openEnd = fresh ? 0 : suspect.openEnd;
      if (openEnd != Long.MAX_VALUE) {
        new Mender(storage, file, () -> open(place, Access.READ_WRITE))
            .mend(openEnd, suspect.blocks, suspect.emptied, () -> keepCutFile(place));
      }
    }
  }

  private void keepCutFile(Place place) throws IOException {
    keep(place);
    report.accept(
        new DamageException(
            place.path(),
            "a crash tore this file before it was synced, and it now ends there; a copy as it was"
                + " is in "
                + kept));
  }

  /** A folder whose id never reached the disk was never synced, nor was anything in it. */
  private void settleFolders() throws IOException {
    Map<String, Directory> linked = new HashMap<>();
    for (Place link : folderLinks) {
      if (link.statIfExists() != null && isWhole(() -> directories.at(link))) {
        Directory directory = directories.at(link);
        linked.put(directory.regular().path(), directory);
      }
    }
    linked.put(directories.root().regular().path(), directories.root());
    for (Place backup : tornIdBackups) {
      Directory directory = linked.get(backup.parent().path());
      Permissions.despiteMode(
          backup.parent(),
          OWNER_ALL,
          () -> {
            backup.unlink();
            if (directory == null) {
              takeOut(backup.parent());
            } else {
              storage.createSealed(backup, FileKind.DIRECTORY_ID, directory.id().getBytes(UTF_8));
            }
            return backup;
          });
      if (directory == null) {
        backup.parent().rmdir();
      }
    }
  }

  /** Without the id, no name in the folder can ever be read. */
  private void takeOut(Place folder) throws IOException {
    for (Place.Child child : folder.children()) {
      Place place = folder.resolve(child.name());
      if (child.isFolder()) {
        takeOut(place);
        place.rmdir();
      } else if (place.stat().isRegular() && crash.wasBorn(place, place.stat())) {
        if (place.stat().size() > storage.geometry.storedSize(0)) {
          keep(place);
        }
        place.unlink();
      }
    }
  }

  private void keep(Place place) throws IOException {
    Path copy = Files.createDirectories(kept).resolve(place.path().replace('/', '+'));
    try (Descriptor file = open(place, Access.READ)) {
      Files.copy(file.procPath(), copy, StandardCopyOption.REPLACE_EXISTING);
    }
  }

  private static void removeEntry(Place payload) throws IOException {
    payload.unlink();
    Entries.removeHusk(payload.parent());
  }

  private boolean isWhole(Place place, FileKind kind) throws IOException {
    return isWhole(() -> storage.readSealed(place, kind, Node.MAX_LINK_SIZE));
  }

  private static boolean isWhole(Operation<?> read) throws IOException {
    try {
      read.run();
      return true;
    } catch (DamageException e) {
      return e.getCause() instanceof MissingKeyException;
    }
  }

  private static Descriptor open(Place place, Access access) throws IOException {
    return Permissions.despiteMode(place, OWNER_READ_WRITE, () -> place.open(access));
  }
}
