package coffer.core.crash;

import static coffer.core.store.Permissions.OWNER_ALL;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.content.Buffers;
import coffer.core.content.Step;
import coffer.core.crash.Crash.Suspect;
import coffer.core.nodes.Inode;
import coffer.core.store.Directories;
import coffer.core.store.Directory;
import coffer.core.store.Names;
import coffer.core.store.Permissions;
import coffer.core.store.Storage;
import coffer.core.store.StoredNames;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.FileKind;
import coffer.sgx.MissingKeyException;
import coffer.sgx.internal.Messages;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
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
import java.util.stream.IntStream;

/**
 * Settles what a crash left in flight, before anything else reads the vault. It touches only what
 * this device may have been writing: anything else that is broken is damage, or is still arriving.
 */
public final class CrashRecovery {
  private static final int OWNER_READ_WRITE = 0600;
  private static final int ID_LENGTH = 36;

  private final Storage storage;
  private final Directories directories;
  private final Crash crash;
  private final boolean inodesLast;
  private final Path kept;
  private final Consumer<DamageException> report;

  private final List<Place> folderLinks = new ArrayList<>();
  private final List<Place> tornEntries = new ArrayList<>();
  private final List<Place> newIdBackups = new ArrayList<>();
  private final ListMultimap<Place, Place> below = ArrayListMultimap.create(); // Of folders.
  private boolean complete = true;

  /** Whatever is cut off or taken out, and might still be of use, is copied to {@code kept}. */
  public CrashRecovery(
      Storage storage,
      Crash crash,
      boolean inodesLast,
      Path kept,
      Consumer<DamageException> report) {
    this.storage = storage;
    this.directories = new Directories(storage);
    this.crash = crash;
    this.inodesLast = inodesLast;
    this.kept = kept;
    this.report = report;
  }

  /** Returns false if it had to leave something, as on a full disk, for the next mount. */
  public boolean settle() throws IOException {
    walk(storage.vault.place().resolve(Directories.DATA), 0);
    if (!newIdBackups.isEmpty()) {
      settleFolders();
    }
    // Last, so that a second attempt still finds why their folders are unreachable.
    for (Place entry : complete ? tornEntries : List.<Place>of()) {
      attempt(entry, () -> takeOut(entry));
    }
    return complete;
  }

  /** Depth 2 is a directory's folder, and depth 3 an entry's. */
  private void walk(Place folder, int depth) throws IOException {
    within(
        folder,
        () -> {
          for (Place.Child child : folder.children()) {
            Place place = folder.resolve(child.name());
            if (child.isFolder() && depth < 3) {
              attempt(place, () -> walk(place, depth + 1));
            } else if (!child.isFolder() && depth >= 2) {
              attempt(place, () -> visit(place, depth == 3));
            }
          }
        });
  }

  /** One file must not keep a vault locked: deleting in it may be the only way to make room. */
  private void attempt(Place place, Step step) throws IOException {
    try {
      step.run();
    } catch (MissingKeyException _) {
      // Another device's, under a key that has not arrived.
    } catch (IOException e) {
      boolean foreign = e instanceof PosixException posix && posix.errno() == Errno.EACCES;
      if (!foreign && place.statIfExists() != null) { // If gone, a sync client has just moved it.
        complete = false;
        report.accept(new DamageException(place.path(), Messages.get("crash.unmended")));
      }
    }
  }

  private void visit(Place place, boolean inEntry) throws IOException {
    String name = place.name();
    Kind kind =
        inEntry ? StoredNames.payloadKind(name) : StoredNames.holdsData(name) ? Kind.FILE : null;
    if (kind == Kind.DIRECTORY) {
      folderLinks.add(place);
    }
    Stat stat = place.stat();
    if (!stat.isRegular()) {
      return;
    }
    if (!crash.mayHaveTorn(stat)) {
      if (kind == Kind.FILE && !inodesLast && crash.mayHaveTornUnseen(stat)) {
        mendIfTorn(place);
      }
      return;
    }
    if (kind == Kind.FILE) {
      settleFile(place, stat);
    } else if (!crash.wasBorn(place)) {
      return;
    } else if (!inEntry && name.equals(Directories.ID_BACKUP)) {
      newIdBackups.add(place);
    } else if (inEntry && isTorn(place) && isAllNew(place.parent())) {
      tornEntries.add(place.parent());
    } else if (inEntry && kind != null && isTorn(place)) {
      place.unlink(); // It was to replace another kind of entry, which is still there.
    }
  }

  private void settleFile(Place place, Stat stat) throws IOException {
    try (Descriptor file = open(place, Access.READ)) {
      ByteBuffer header = ByteBuffer.allocate(storage.geometry.header).put(header(file)).flip();
      TornFileRepair repair = repairOf(place, file);
      boolean blank = isBlank(header);
      Suspect suspect = blank ? null : crash.suspect(header);
      if (crash.wasEmptying(stat, header, blank)) {
        repair.empty();
      } else if (suspect != null) {
        repair.mend(suspect);
      } else if (blank && crash.wasBorn(place)) {
        if (stat.size() > storage.geometry.offsetOfBlock(1)) {
          keepCut(place);
        }
        crash.claim(stat);
        storage.crashSafety.claim(place);
        repair.empty();
      }
      if (header(file) instanceof ByteBuffer now && !now.equals(header)) {
        crash.emptied(stat, header, blank, now);
        if (blank && crash.wasBorn(place)) {
          crash.doubtFormerId(now);
        }
      }
    }
  }

  /** Its header alone is too little, since a conflict copy has its original's. */
  private void mendIfTorn(Place place) throws IOException {
    try (Descriptor file = open(place, Access.READ)) {
      TornFileRepair repair = repairOf(place, file);
      if (crash.suspect(header(file)) instanceof Suspect suspect && repair.isTorn(suspect)) {
        repair.mend(suspect);
      }
    }
  }

  private TornFileRepair repairOf(Place place, Descriptor file) {
    return new TornFileRepair(
        storage, file, () -> open(place, Access.READ_WRITE), () -> keepCut(place));
  }

  private void keepCut(Place place) throws IOException {
    keep(place);
    report.accept(new DamageException(place.path(), Messages.get("crash.torn", kept)));
  }

  /** A folder whose id or entry never reached the disk was never synced, nor was anything in it. */
  private void settleFolders() throws IOException {
    Map<String, Directory> linked = linkedFolders();
    List<Place> lost = new ArrayList<>();
    for (Place backup : newIdBackups) {
      Directory directory = linked.get(backup.parent().path());
      attempt(
          backup,
          () -> {
            if (directory != null && isTorn(backup)) {
              within(backup.parent(), () -> rewrite(backup, directory));
            } else if (directory == null && (isTorn(backup) || !tornEntries.isEmpty())) {
              lost.add(backup.parent());
            }
          });
    }
    while (!lost.isEmpty()) {
      Place folder = lost.removeLast();
      attempt(
          folder,
          () -> {
            if (folder.statIfExists() != null && isAllNew(folder)) {
              lost.addAll(below.removeAll(folder));
              takeOut(folder);
            }
          });
    }
  }

  private Map<String, Directory> linkedFolders() throws IOException {
    Map<String, Directory> linked = new HashMap<>();
    linked.put(directories.root().regular().path(), directories.root());
    for (Place link : folderLinks) {
      try {
        if (!tornEntries.contains(link.parent())) {
          Directory directory = directories.at(link);
          linked.put(directory.regular().path(), directory);
          below.put(link.parent().parent(), directory.regular());
        }
      } catch (DamageException | PosixException _) {
        // It leads nowhere for now.
      }
    }
    return linked;
  }

  private void rewrite(Place backup, Directory directory) throws IOException {
    try (Descriptor file = open(backup, Access.READ_WRITE)) {
      file.truncate(0);
      storage
          .unguarded(FileKind.DIRECTORY_ID, file, backup::path)
          .create(UTF_8.encode(directory.id()));
    }
  }

  /** Whether a folder holds only what this device may have made since the last checkpoint. */
  private boolean isAllNew(Place folder) throws IOException {
    return Permissions.despiteMode(
        folder,
        OWNER_ALL,
        () -> {
          for (Place.Child child : folder.children()) {
            Place place = folder.resolve(child.name());
            if (!(child.isFolder() ? isAllNew(place) : isNew(place))) {
              return false;
            }
          }
          return true;
        });
  }

  private boolean isNew(Place place) throws IOException {
    if (!place.stat().isRegular() || !crash.wasBorn(place)) {
      return false;
    }
    if (isSmall(place.name())) {
      return true;
    }
    try (Descriptor file = open(place, Access.READ)) {
      ByteBuffer header = header(file);
      return isBlank(header) || crash.suspect(header) != null || isEmpty(place);
    }
  }

  private void takeOut(Place folder) throws IOException {
    if (folder.statIfExists() == null) {
      return;
    }
    within(
        folder,
        () -> {
          // What shows the folder to be torn goes last.
          for (boolean small : new boolean[] {false, true}) {
            for (Place.Child child : folder.children()) {
              Place place = folder.resolve(child.name());
              if (child.isFolder()) {
                takeOut(place);
              } else if (small || !(isSmall(child.name()) && isTorn(place))) {
                if (!isEmpty(place)) {
                  keep(place);
                }
                place.unlink();
              }
            }
          }
        });
    within(folder.parent(), folder::rmdir);
  }

  private boolean isEmpty(Place place) throws IOException {
    return place.stat().size() <= storage.geometry.storedSize(0);
  }

  private void keep(Place place) throws IOException {
    Path copy = Files.createDirectories(kept).resolve(place.path().replace('/', '+'));
    try (Descriptor file = open(place, Access.READ)) {
      Files.copy(file.procPath(), copy, StandardCopyOption.REPLACE_EXISTING);
    }
    try (Descriptor folder = Descriptor.openDirectory(kept)) {
      folder.syncFileSystem();
    }
  }

  private static boolean isSmall(String name) {
    return name.equals(Directories.ID_BACKUP)
        || name.equals(Names.LONG_NAME_FILE)
        || name.equals(StoredNames.payloadName(Kind.DIRECTORY))
        || name.equals(StoredNames.payloadName(Kind.LINK));
  }

  /** Whether a small file is short or blank. One that is wrong in any other way is damaged. */
  private boolean isTorn(Place place) throws IOException {
    String name = place.name();
    if (!isSmall(name)) {
      return false;
    }
    try (Descriptor file = open(place, Access.READ)) {
      ByteBuffer bytes = Buffers.stored();
      file.read(bytes, 0);
      int size = bytes.flip().limit();
      if (isZeros(bytes)) {
        return true;
      } else if (name.equals(Names.LONG_NAME_FILE)) {
        return !UTF_8.decode(bytes).toString().endsWith(Names.SUFFIX);
      } else if (name.equals(StoredNames.payloadName(Kind.LINK))) {
        return size < storage.geometry.storedSize(1) || !isWhole(place, FileKind.LINK_TARGET);
      } else if (name.equals(Directories.ID_BACKUP) || storage.format.sealsDirectoryIds()) {
        return size < storage.geometry.storedSize(ID_LENGTH)
            && !place.parent().equals(directories.root().regular());
      }
      return size < ID_LENGTH;
    }
  }

  private boolean isWhole(Place place, FileKind kind) throws IOException {
    try {
      storage.readSealed(place, kind, Inode.MAX_LINK_SIZE);
      return true;
    } catch (DamageException e) {
      return e.getCause() instanceof MissingKeyException;
    }
  }

  private ByteBuffer header(Descriptor file) throws IOException {
    return file.readAt(0, storage.geometry.header, Buffers.stored());
  }

  /** Whether a header never reached the disk. */
  private boolean isBlank(ByteBuffer header) {
    return header.limit() < storage.geometry.header || isZeros(header);
  }

  private static boolean isZeros(ByteBuffer bytes) {
    return IntStream.range(0, bytes.limit()).allMatch(at -> bytes.get(at) == 0);
  }

  private static void within(Place folder, Step step) throws IOException {
    Permissions.despiteMode(
        folder,
        OWNER_ALL,
        () -> {
          step.run();
          return folder;
        });
  }

  private static Descriptor open(Place place, Access access) throws IOException {
    return Permissions.despiteMode(place, OWNER_READ_WRITE, () -> place.open(access));
  }
}
