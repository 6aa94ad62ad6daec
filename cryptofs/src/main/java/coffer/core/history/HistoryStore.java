package coffer.core.history;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.core.content.Buffers;
import coffer.core.store.HistoryFolder;
import coffer.core.store.Permissions;
import coffer.core.store.StateFolder;
import coffer.fs.History;
import coffer.fs.History.Quota;
import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The history's folder: where its files are, which of them are in use, and its settings. */
public final class HistoryStore {
  public static final String LOG = "log";
  static final String NOTES = "notes";
  static final String VERSIONS = "versions";
  static final String BASES = "bases";

  public static final String HISTORY = "history";

  /** What the smallest file takes on a disk. */
  static final long LEAST_COST = 4096;

  private static final String SETTINGS = "settings";
  private static final String INDEX = "index.db";
  private static final Pattern SETTINGS_TEXT =
      Pattern.compile("coffer history 1\n(on|off) (\\d{1,9}) (\\d{1,18}) (\\d{1,18})\n");
  private static final Pattern NEWER_SETTINGS =
      Pattern.compile("coffer history ([2-9]|[1-9]\\d+)\n");
  private static final Pattern NAME = Pattern.compile("0[0-9a-f]{15}|[0-9a-f]{32}");
  private static final int DEFAULT_DAYS = 30;
  private static final long DEFAULT_BYTES = 10_000_000_000L;

  private static final int OWNER_READ = 0400;

  /** {@code since} is the time before which nothing is known any more. */
  record Settings(Quota quota, long since) {}

  /** Returns whether to go on. */
  interface Visitor {
    boolean visit(String name) throws IOException;
  }

  private final StateFolder local;
  private final Set<String> made = ConcurrentHashMap.newKeySet();
  // Both guarded by this: the files being written now, and all that have been since a trim began.
  private final Multiset<String> held = HashMultiset.create();
  private final Set<String> busy = new HashSet<>(); // Held, or held since a trim began.
  private boolean trimming;

  HistoryStore(StateFolder local) {
    this.local = local;
  }

  public static boolean isNewerSettings(byte[] start) {
    return NEWER_SETTINGS.matcher(new String(start, US_ASCII)).lookingAt();
  }

  static String name(long number) {
    return HexFormat.of().toHexDigits(number);
  }

  /** For a file with a header of this mark. */
  static String base(long mark, long inode) {
    return name(mark) + name(inode);
  }

  /** The reverse of {@link #name}; -1 for the name of a base. */
  static long number(String name) {
    return name.length() == 2 * Long.BYTES ? HexFormat.fromHexDigitsToLong(name) : -1;
  }

  static long cost(long size) {
    return HistoryFolder.cost(size);
  }

  /** A base counts once the vault has let go of it. */
  static long costOfBase(Place base) throws IOException {
    return base.statIfExists() instanceof Stat stat && stat.links() == 1 ? cost(stat.size()) : 0;
  }

  Path index() {
    return local.path().resolve(HISTORY).resolve(INDEX);
  }

  boolean lacksIndex() throws IOException {
    return !Files.exists(index()) && !(each(LOG, _ -> false) && each(NOTES, _ -> false));
  }

  Place place(String folder, String name) throws IOException {
    return local.place().resolve(HISTORY).resolve(folder).resolve(name);
  }

  /** Makes sure of a folder. */
  Place toWrite(String folder) throws IOException {
    Place place = local.place().resolve(HISTORY).resolve(folder);
    if (!made.contains(folder)) {
      place.parent().mkdir(0700);
      place.mkdir(0700);
      made.add(folder);
    }
    return place;
  }

  /** Those of a log's files, in order. */
  List<Long> numbers(String folder) throws IOException {
    List<Long> numbers = new ArrayList<>();
    each(folder, name -> number(name) < 0 || numbers.add(number(name)));
    Collections.sort(numbers);
    return numbers;
  }

  /** In no order, and without holding them all. Returns whether it got to the end. */
  boolean each(String folder, Visitor visitor) throws IOException {
    Path path = local.path().resolve(HISTORY).resolve(folder);
    if (!Files.isDirectory(path)) {
      return true;
    }
    try (DirectoryStream<Path> files = Files.newDirectoryStream(path)) {
      for (Path file : files) {
        String name = String.valueOf(file.getFileName());
        if (NAME.matcher(name).matches() && !visitor.visit(name)) {
          return false;
        }
      }
      return true;
    } catch (DirectoryIteratorException e) {
      throw local.located(Objects.requireNonNull(e.getCause()));
    } catch (FileSystemException e) {
      throw local.located(e);
    }
  }

  /** A linked file has kept its mode. */
  static Descriptor open(Place place) throws IOException {
    return Permissions.despiteMode(place, OWNER_READ, () -> place.open(Access.READ));
  }

  /** Leaves all of it, or nothing. */
  static void copy(Descriptor from, Place to) throws IOException {
    var before = from.place().stat();
    try (Descriptor copy = to.create(0600)) {
      for (long at = 0; at < before.size(); at += Buffers.MAX_REQUEST) {
        copy.write(from.readAt(at, Buffers.MAX_REQUEST, Buffers.old()), at);
      }
      // Network stores move times late, so only the bytes can say.
      if (!from.place().stat().modified().equals(before.modified()) && differ(from, copy)) {
        throw new IOException(Messages.get("history.changed"));
      }
    } catch (IOException e) {
      to.unlink();
      throw e;
    }
  }

  private static boolean differ(Descriptor one, Descriptor other) throws IOException {
    int step = Buffers.MAX_REQUEST / 2;
    for (long at = 0; ; at += step) {
      ByteBuffer first = Buffers.old().slice(0, step);
      ByteBuffer second = Buffers.old().slice(step, step);
      one.read(first, at);
      other.read(second, at);
      if (!first.flip().equals(second.flip())) {
        return true;
      }
      if (first.limit() < step) {
        return false;
      }
    }
  }

  /** Whether this much would leave the disk some room, for the undo log and everyone else. */
  boolean hasRoom(long bytes) throws IOException {
    return HistoryFolder.hasRoom(local.folder(), bytes);
  }

  void sync() throws IOException {
    if (!made.isEmpty()) {
      local.folder().syncFileSystem();
    }
  }

  /** Keeps a file from being dropped, even before the log names it. */
  synchronized void hold(String name) {
    held.add(name);
    busy.add(name);
  }

  synchronized void release(String name) {
    held.remove(name);
    if (!trimming && !held.contains(name)) {
      busy.remove(name);
    }
  }

  /** To be called before the index catches up in order to drop files. */
  synchronized void beginTrim() {
    trimming = true;
    busy.retainAll(held.elementSet());
  }

  synchronized void endTrim() {
    trimming = false;
    busy.retainAll(held.elementSet());
  }

  synchronized boolean isHeld(String name) {
    return held.contains(name);
  }

  /** Whether a version from before a time is busy. */
  synchronized boolean isBusyBefore(long time) {
    return busy.stream().mapToLong(HistoryStore::number).anyMatch(kept -> kept >= 0 && kept < time);
  }

  synchronized boolean isBusy(String name) {
    return busy.contains(name);
  }

  synchronized boolean drop(Place file) throws IOException {
    return !busy.contains(file.name()) && file.unlink();
  }

  /** A history whose settings cannot be read is left alone. */
  Settings settings() throws IOException {
    Path file = local.path().resolve(HISTORY).resolve(SETTINGS);
    if (!Files.exists(file)) {
      long disk = local.path().toFile().getTotalSpace(); // A FileStore is not found in a chroot.
      long bytes = disk == 0 ? DEFAULT_BYTES : Math.min(DEFAULT_BYTES, disk / 10);
      return new Settings(new Quota(true, DEFAULT_DAYS, bytes), 0);
    }
    Matcher text = SETTINGS_TEXT.matcher(new String(Files.readAllBytes(file), US_ASCII));
    if (!text.matches()) {
      throw new History.Refusal(Messages.get("history.settingsDamaged", file));
    }
    return new Settings(
        new Quota(
            text.group(1).equals("on"),
            Integer.parseInt(text.group(2)),
            Long.parseLong(text.group(3))),
        Long.parseLong(text.group(4)));
  }

  void save(Settings settings) throws IOException {
    Quota quota = settings.quota;
    String text =
        "coffer history 1\n"
            + (quota.on() ? "on " : "off ")
            + quota.days()
            + " "
            + quota.bytes()
            + " "
            + settings.since
            + "\n";
    Path file = path(toWrite(LOG).parent().resolve(SETTINGS));
    try {
      WholeFiles.replace(file, text.getBytes(US_ASCII));
    } catch (IOException e) {
      throw local.located(e);
    }
  }

  private static Path path(Place place) {
    return Path.of("/proc/self/fd/" + place.fd(), place.path());
  }
}
