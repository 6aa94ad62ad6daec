package coffer.core.store;

import coffer.core.content.Buffers;
import coffer.internal.FileHash;
import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.posix.Space;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * The vault's {@code history/}, whose files are named by their hashes and never change, and the
 * copy that this device keeps of each.
 */
public final class HistoryFolder {
  public static final String NAME = "history";
  public static final String PIECE = ".piece";
  public static final String PACK = ".pack";

  /** In the device's folder for the vault. */
  public static final String LOCAL = "shared";

  private static final String FILES = "files";
  private static final String SEGMENTS = "segments";
  private static final String DRAFT = "~syncthing~coffer-"; // Sync clients skip such names.
  private static final Pattern FILE = Pattern.compile("[0-9a-f]{64}\\.(piece|pack)");
  private static final int MOST_FILES = 200_000;
  private static final long MOST_RESERVED = 1_000_000_000;

  private final Storage storage;
  private final StateFolder local;
  private volatile boolean overfull;

  public HistoryFolder(Storage storage, StateFolder local) {
    this.storage = storage;
    this.local = local;
  }

  public static boolean isFile(String name) {
    return FILE.matcher(name).matches();
  }

  /** Whether so much more would leave a disk some room, for the undo log and everyone else. */
  public static boolean hasRoom(Descriptor disk, long bytes) throws IOException {
    Space space = disk.space();
    long reserved = Math.min(MOST_RESERVED, space.blocks() * space.blockSize() / 20);
    return space.blocks() == 0 || space.availableBlocks() * space.blockSize() - bytes > reserved;
  }

  /** What a file of this size takes on a disk. */
  public static long cost(long size) {
    return Math.ceilDiv(size, 4096) * 4096;
  }

  public Path localPath(String name) {
    return local.path().resolve(LOCAL).resolve(name);
  }

  public void makeLocalFolder() throws IOException {
    local.place().resolve(LOCAL).mkdir(0700);
  }

  public Set<String> inVault() throws IOException {
    return Sets.newTreeSet(Iterables.filter(listVault(), HistoryFolder::isFile));
  }

  /** Whether it held too many files to be listed, when that was last tried. */
  public boolean isOverfull() {
    return overfull;
  }

  public Set<String> kept() throws IOException {
    return Sets.newTreeSet(Iterables.filter(listLocal(FILES), HistoryFolder::isFile));
  }

  public Place inVault(String name) {
    return folder().resolve(name);
  }

  /** Those that exist of a file and this device's copy. */
  public List<Place> places(String name) throws IOException {
    List<Place> found = new ArrayList<>();
    for (Place place : hasLocal() ? List.of(inVault(name), kept(name)) : List.of(inVault(name))) {
      if (place.statIfExists() instanceof Stat stat && stat.isRegular()) {
        found.add(place);
      }
    }
    return found;
  }

  /** Durably. Returns its name. */
  public String add(String suffix, WholeFiles.Filler contents) throws IOException {
    if (!storage.format.cryptor().canWrite()) {
      throw new PosixException(Errno.EROFS);
    }
    String name =
        WholeFiles.replace(
            draft(),
            Storage.FILE_MODE,
            file -> {
              contents.fill(file);
              return hash(file) + suffix;
            },
            this::inVault);
    folder().syncFolder();
    var _ = overfull && keep(name); // No listing would find it.
    return name;
  }

  /** Whether it is what its name says. */
  public static boolean isSound(Place place) throws IOException {
    try (Descriptor file = place.open(Access.READ)) {
      return place.name().startsWith(hash(file));
    }
  }

  /** Gives this device a copy, if it can: a hard link, or else one that it has room for. */
  public boolean keep(String name) throws IOException {
    Place copy = toWrite(FILES).resolve(name);
    return inVault(name).linkAs(copy)
        || (!storage.backingStore.isRemote() && copy(inVault(name), copy));
  }

  /** Returns false if this device's copy is gone or damaged too. */
  public boolean putBack(String name) throws IOException {
    if (kept(name).statIfExists() == null || !isSound(kept(name))) {
      return false;
    }
    Place draft = draft();
    if (kept(name).linkAs(draft)) {
      draft.renameOver(inVault(name));
      draft.unlink(); // Renaming does nothing if both are one file.
      return true;
    }
    try (Descriptor from = kept(name).open(Access.READ)) {
      var _ =
          add(
              name.substring(name.indexOf('.')),
              to -> append(from, 0, from.place().stat().size(), to, 0));
    }
    return true;
  }

  public void forget(String name) throws IOException {
    kept(name).unlink();
  }

  /** The segments that no pack may have yet. */
  public List<Place> keptSegments() throws IOException {
    List<Place> places = new ArrayList<>();
    for (String name : listLocal(SEGMENTS)) {
      if (name.endsWith(".seg")) {
        places.add(local.place().resolve(LOCAL).resolve(SEGMENTS).resolve(name));
      }
    }
    return places;
  }

  /** One that is about to be removed from the journal. */
  public void keepLeaving(Place segment) throws IOException {
    Place copy = toWrite(SEGMENTS).resolve(segment.name());
    if (!segment.linkAs(copy) && copy.statIfExists() == null && !copy(segment, copy)) {
      throw new IOException(Messages.get("history.diskFull"));
    }
  }

  /** The first bytes of one that its author may remove. A link would have sync read it again. */
  public void keepStart(Place segment, String name, long length) throws IOException {
    Place copy = toWrite(SEGMENTS).resolve(name);
    if (copy.statIfExists() == null && hasRoom(local.folder(), length)) {
      try (Descriptor from = segment.open(Access.READ)) {
        WholeFiles.create(copy, 0600, to -> append(from, 0, length, to, 0));
      }
    }
  }

  /** Deletes the drafts that a crash left. */
  public void sweep() throws IOException {
    for (String name : listVault()) {
      if (name.startsWith(DRAFT)) {
        folder().resolve(name).unlink();
      }
    }
  }

  /** Copies a range of one file into another. */
  public static void append(Descriptor from, long start, long length, Descriptor to, long at)
      throws IOException {
    for (long done = 0; done < length; done += Buffers.MAX_REQUEST) {
      int size = (int) Math.min(Buffers.MAX_REQUEST, length - done);
      ByteBuffer bytes = from.readAt(start + done, size, Buffers.old());
      if (bytes.limit() < size) {
        throw new EOFException(Messages.get("history.cutShort"));
      }
      to.write(bytes, at + done);
    }
  }

  private static String hash(Descriptor file) throws IOException {
    return FileHash.of(file, 0, file.place().stat().size());
  }

  private boolean copy(Place from, Place to) throws IOException {
    try (Descriptor file = from.open(Access.READ)) {
      if (!hasRoom(local.folder(), file.place().stat().size())) {
        return false;
      }
      Place draft = to.parent().resolve("draft");
      draft.unlink();
      WholeFiles.copy(file, draft);
      draft.renameOver(to);
      return true;
    }
  }

  private Place draft() throws IOException {
    if (folder().mkdir(Storage.DIRECTORY_MODE)) {
      storage.vault.place().resolve(".").syncFolder();
    }
    return folder().resolve(DRAFT + UUID.randomUUID() + ".tmp");
  }

  private Place folder() {
    return storage.vault.place().resolve(NAME);
  }

  private Place kept(String name) throws IOException {
    return local.place().resolve(LOCAL).resolve(FILES).resolve(name);
  }

  private Place toWrite(String folder) throws IOException {
    makeLocalFolder();
    Place place = local.place().resolve(LOCAL).resolve(folder);
    place.mkdir(0700);
    return place;
  }

  private boolean hasLocal() {
    return Files.isDirectory(local.path().resolve(LOCAL));
  }

  /** Planted files must not cost what this device has a copy of. */
  private List<String> listVault() throws IOException {
    try {
      List<String> names = list(folder());
      overfull = false;
      return names;
    } catch (PosixException e) {
      e.throwUnless(Errno.EOVERFLOW);
      overfull = true;
      List<String> known = new ArrayList<>();
      for (String name : kept()) {
        var _ = inVault(name).statIfExists() != null && known.add(name);
      }
      return known;
    }
  }

  private List<String> listLocal(String folder) throws IOException {
    return hasLocal() ? list(local.place().resolve(LOCAL).resolve(folder)) : List.of();
  }

  private static List<String> list(Place folder) throws IOException {
    if (!(folder.statIfExists() instanceof Stat stat && stat.isDirectory())) {
      return List.of();
    }
    return folder.children(MOST_FILES).stream()
        .filter(child -> !child.isFolder())
        .map(Place.Child::name)
        .toList();
  }
}
