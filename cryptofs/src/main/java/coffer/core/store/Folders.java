package coffer.core.store;

import coffer.fs.DamageException;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Child;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The folders under {@code d/}. A client can duplicate one at either level, as in {@code d/GZ (1)};
 * the 30 characters of a directory's hash, its key, tell whose a duplicate is.
 */
public final class Folders {
  /** How long what was seen is trusted. With the kernel's second, a change shows within two. */
  public static final long TRUST_NANOS = 500_000_000;

  private static final int PREFIX_LENGTH = 2;
  private static final int KEY_LENGTH = 30;
  private static final Pattern KEY = Pattern.compile("[A-Z2-7]{" + KEY_LENGTH + "}");
  private static final String TOP = "";

  private record Scan(long taken, boolean readable, Map<String, List<Place>> duplicates) {}

  private final Place data;
  // By prefix. The one for TOP holds what is in the duplicates of prefix folders.
  private final Map<String, Scan> scans = new ConcurrentHashMap<>();

  Folders(Place data) {
    this.data = data;
  }

  Directory directory(String id, String hash) {
    String prefix = hash.substring(0, PREFIX_LENGTH);
    String key = hash.substring(PREFIX_LENGTH);
    return new Directory(id, prefix, key, data.resolve(prefix).resolve(key), this);
  }

  /** Never empty, and in the same order on every device, with the regular folder first. */
  List<Place> of(String prefix, String key, Place regular) {
    List<Place> beside = scan(prefix).duplicates.getOrDefault(key, List.of());
    List<Place> elsewhere = scan(TOP).duplicates.getOrDefault(key, List.of());
    if (beside.isEmpty() && elsewhere.isEmpty()) {
      return List.of(regular);
    }
    List<Place> all = new ArrayList<>(beside);
    all.addAll(elsewhere);
    all.sort(Comparator.comparing(Place::path));
    if (!isMissing(regular)) {
      all.addFirst(regular);
    }
    return all;
  }

  /** Every folder, whether or not an entry leads to it, by its directory's key. */
  public Map<String, List<Place>> all() throws PosixException {
    return allBut(_ -> false);
  }

  public Map<String, List<Place>> allBut(Predicate<String> key) throws PosixException {
    Map<String, List<Place>> all = new TreeMap<>();
    for (Child prefix : data.children()) {
      if (isCandidate(prefix)) {
        Map<String, List<Place>> found = new HashMap<>();
        collect(data.resolve(prefix.name()), true, found);
        found.keySet().removeIf(key);
        found.forEach((of, at) -> all.computeIfAbsent(of, _ -> new ArrayList<>()).addAll(at));
      }
    }
    return all;
  }

  /** Whether there are surely more than so many. It looks no further. */
  public boolean exceed(int most) {
    try {
      long count = 0;
      for (Child prefix : data.children()) {
        if (count <= most && prefix.isFolder() && prefix.name().length() == PREFIX_LENGTH) {
          count += data.resolve(prefix.name()).children().stream().filter(Child::isFolder).count();
        }
      }
      return count > most;
    } catch (PosixException _) {
      return false;
    }
  }

  public boolean isPresent() {
    return scan(TOP).readable;
  }

  /** A vault that is gone must not pass for an empty one. */
  public void requirePresent() throws DamageException {
    if (!isPresent()) {
      throw new DamageException(
          DamageException.Category.VIOLATION, data.path(), Messages.get("vault.unreadable"));
    }
  }

  public void forget() {
    scans.clear();
  }

  private Scan scan(String prefix) {
    long now = System.nanoTime();
    Scan scan = scans.get(prefix);
    if (scan == null || now - scan.taken > TRUST_NANOS) {
      Map<String, List<Place>> duplicates = new HashMap<>();
      boolean readable =
          prefix.isEmpty()
              ? collectTop(duplicates)
              : collect(data.resolve(prefix), false, duplicates);
      scan = new Scan(now, readable, duplicates);
      scans.put(prefix, scan);
    }
    return scan;
  }

  private boolean collectTop(Map<String, List<Place>> into) {
    try {
      for (Child prefix : data.children()) {
        if (prefix.name().length() != PREFIX_LENGTH && isCandidate(prefix)) {
          collect(data.resolve(prefix.name()), true, into);
        }
      }
      return true;
    } catch (PosixException e) {
      return Errno.isShortOfDescriptors(e.errno()); // That says nothing about the vault.
    }
  }

  private static boolean collect(Place prefix, boolean unmarked, Map<String, List<Place>> into) {
    try {
      for (Child child : prefix.children()) {
        if ((unmarked || child.name().length() != KEY_LENGTH) && isCandidate(child)) {
          Matcher key = KEY.matcher(child.name());
          if (key.find()) {
            into.computeIfAbsent(key.group(), _ -> new ArrayList<>())
                .add(prefix.resolve(child.name()));
          }
        }
      }
      return true;
    } catch (PosixException _) {
      return false; // Using a folder in there gives the error.
    }
  }

  private static boolean isCandidate(Child child) {
    return child.isFolder() && !StoredNames.isTemporary(child.name());
  }

  private static boolean isMissing(Place folder) {
    try {
      return folder.statIfExists() == null;
    } catch (PosixException _) {
      return false;
    }
  }
}
