package coffer.sync.local;

import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Sync's own folder in the vault's, where a rename reaches every stored file. It holds only
 * ciphertext, and is there only while it holds something.
 */
public final class WorkFolder {
  /** What becomes of a file that sync takes out of the vault. */
  public enum Hold {
    NOT,
    /** For {@link #KEPT_FOR}, since nothing proves that it was meant to go. */
    KEPT,
    /** Until the vault is unlocked, and its journal can tell. */
    UNCHECKED
  }

  /** A file that is held, and the path that it had. */
  public record Held(String path, Place place) {}

  public static final String NAME = ".coffer-sync";
  public static final String INBOX = NAME + "/in";
  public static final String OUTBOX = NAME + "/out";
  static final Duration KEPT_FOR = Duration.ofDays(30);

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HHmmss.SSS", Locale.ROOT).withZone(ZoneOffset.UTC);

  private final Place top;
  private Instant time = Instant.now();

  public WorkFolder(Place vault) {
    top = vault;
  }

  public Place inbox(String path) {
    return top.resolve(INBOX).resolve(path);
  }

  public Place outbox(String path) {
    return top.resolve(OUTBOX).resolve(path);
  }

  /** A place that is free, for the file that is now at a path. */
  public Place aside(String path, Hold hold) throws IOException {
    Place place = folder(hold).resolve(TIME.format(time)).resolve(path);
    if (place.statIfExists() != null
        || (place.parent().statIfExists() instanceof Stat stat && !stat.isDirectory())) {
      time = time.plusMillis(1);
      return aside(path, hold);
    }
    return place;
  }

  /** Oldest first. */
  public List<Held> held(Hold hold) throws IOException {
    List<Held> all = new ArrayList<>();
    for (String name : names(folder(hold))) {
      collect(folder(hold).resolve(name), "", all);
    }
    return all;
  }

  public void emptyOutbox() throws IOException {
    delete(top.resolve(OUTBOX));
  }

  /** Drops what is of no more use. */
  public void tidy(boolean inboxToo) throws IOException {
    if (top.resolve(NAME).statIfExists() == null) {
      return;
    }
    emptyOutbox();
    delete(folder(Hold.NOT));
    if (inboxToo) {
      delete(top.resolve(INBOX));
    }
    String oldest = TIME.format(Instant.now().minus(KEPT_FOR));
    for (String name : names(folder(Hold.KEPT))) {
      if (name.compareTo(oldest) < 0) {
        delete(folder(Hold.KEPT).resolve(name));
      }
    }
    for (Place folder : List.of(folder(Hold.KEPT), top.resolve(NAME))) {
      if (folder.statIfExists() != null) {
        folder.rmdir();
      }
    }
  }

  /** Once each file there has been dealt with. */
  public void dropUnchecked() throws IOException {
    delete(folder(Hold.UNCHECKED));
  }

  /** A bucket can have a file and a folder of one name, and each download displaces the other. */
  public void forgetIfDisplaced(FileState file) throws IOException {
    if (file.fetched != FileState.NONE
        && !(inbox(file.path).statIfExists() instanceof Stat stat && stat.isRegular())) {
      file.fetched = FileState.NONE;
    }
  }

  /** Clears the way for a download to a path. */
  public void makeRoom(String path) throws IOException {
    clear(inbox(path));
  }

  /** Its place in the outbox, with nothing in the way. */
  public Place freeOutbox(String path) throws IOException {
    clear(outbox(path));
    return outbox(path);
  }

  /** Also of a link above it, which rclone would follow out of the vault's folder. */
  private static void clear(Place place) throws IOException {
    delete(place);
    for (Place above = place.parent(); !above.path().isEmpty(); above = above.parent()) {
      if (above.statIfExists() instanceof Stat stat) {
        if (!stat.isDirectory()) {
          above.unlink();
        }
        return;
      }
    }
  }

  private Place folder(Hold hold) {
    return top.resolve(NAME)
        .resolve(hold == Hold.NOT ? "gone" : hold.name().toLowerCase(Locale.ROOT));
  }

  private static void collect(Place folder, String path, List<Held> into) throws IOException {
    for (Place.Child child : folder.children()) {
      String below = path + child.name();
      if (child.isFolder()) {
        collect(folder.resolve(child.name()), below + '/', into);
      } else if (Layout.kindOf(below) != null) {
        into.add(new Held(below, folder.resolve(child.name())));
      }
    }
  }

  private static List<String> names(Place folder) throws PosixException {
    try {
      return folder.list().stream().sorted().toList();
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT, Errno.ENOTDIR);
      return List.of();
    }
  }

  private static void delete(Place place) throws IOException {
    if (!(place.statIfExists() instanceof Stat stat)) {
      return;
    }
    if (stat.isDirectory()) {
      for (String name : place.list()) {
        delete(place.resolve(name));
      }
      place.rmdir();
    } else {
      place.unlink();
    }
  }
}
