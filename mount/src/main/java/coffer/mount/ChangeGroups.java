package coffer.mount;

import coffer.audit.Trail;
import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.internal.PlainNames;
import coffer.mount.RecentChanges.Deed;
import coffer.mount.RecentChanges.Group;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Gathers single changes, oldest first, into what a person would call one deed. */
final class ChangeGroups {
  private static final int MOST = 30;
  private static final long GAP = 60_000_000;
  // Within this, making a file and writing or renaming it are one save.
  private static final long ONE_SAVE = 10_000_000;
  // What editors and browsers make and remove as they save.
  private static final Pattern SCRATCH =
      Pattern.compile(
          "(?s).*/(\\.~lock\\.[^/]*|\\.goutputstream-[^/]*|\\.#[^/]*|~\\$[^/]*|4913|"
              + PlainNames.COPY_MARKER
              + "|[^/]*(~|\\.(sw[px]|tmp|part|crdownload)))");

  private record Key(String device, Deed deed, String top) {}

  private static final class Open {
    final Key key;
    final String name;
    final String firstPath;
    final long first;
    // Each with the path that it had before.
    final Map<String, String> files = new LinkedHashMap<>();
    final Set<String> folders = new HashSet<>();
    long last;

    Open(Key key, String name, String firstPath, long first) {
      this.key = key;
      this.name = name;
      this.firstPath = firstPath;
      this.first = first;
    }
  }

  private record Made(Open group, long time) {}

  private final List<Open> all = new ArrayList<>();
  private final Map<Key, Open> open = new HashMap<>();
  private final Map<String, Open> latest = new HashMap<>();
  private final Map<String, Made> made = new HashMap<>();
  private final Set<String> setAside = new HashSet<>();

  void add(History.Version version) {
    Deed deed =
        switch (version.cause()) {
          case DELETED -> Deed.DELETED;
          case RESTORED -> Deed.RESTORED;
          case CHANGED, REPLACED -> Deed.CHANGED;
        };
    if (!isScratch(version.path())) {
      String device = Objects.requireNonNullElse(version.replacedBy(), "");
      groupFor(device, device, deed, version.path(), false, version.until())
          .files
          .put(version.path(), "");
    }
  }

  void add(Trail.Event event) {
    String path = Objects.requireNonNull(event.path());
    String old = Objects.requireNonNullElse(event.oldPath(), "");
    boolean folder = "folder".equals(event.kind());
    long time = History.micros(Instant.parse(event.time()));
    if (event.fromCheckpoint() || !path.startsWith("/")) {
      return;
    }
    if (!folder && isScratch(path)) {
      setAside.add(old);
      return;
    }
    Made fresh = made.remove(old.isEmpty() ? path : old);
    if (fresh != null
        && (time - fresh.time > ONE_SAVE || !fresh.group.key.device.equals(event.device()))) {
      fresh = null;
    }
    Deed deed;
    switch (event.action()) {
      case "create" -> deed = setAside.remove(path) ? Deed.CHANGED : Deed.ADDED;
      case "write" -> deed = fresh != null ? Deed.ADDED : Deed.CHANGED;
      case "delete" -> deed = Deed.DELETED;
      case "restore" -> deed = Deed.RESTORED;
      case "rename" -> {
        deed = !folder && (fresh != null || isScratch(old)) ? Deed.CHANGED : Deed.MOVED;
        if (fresh != null && !folder) {
          fresh.group.files.remove(old);
        }
      }
      default -> {
        return;
      }
    }
    if (deed == Deed.MOVED) {
      end(old);
    }
    if (deed != Deed.ADDED && deed != Deed.CHANGED && !folder) {
      end(path);
    }
    Open group =
        deed == Deed.ADDED && fresh != null
            ? fresh.group
            : groupFor(event.device(), event.deviceName(), deed, path, folder, time);
    if (folder && deed != Deed.MOVED) {
      group.folders.add(path);
    } else {
      group.files.put(path, old);
      latest.put(path, group);
    }
    if (deed == Deed.ADDED) {
      made.put(path, new Made(group, time));
    }
  }

  /** The newest, newest first. */
  List<Group> finish(CryptoFileSystem fs) throws IOException {
    List<Group> groups = new ArrayList<>();
    for (Open group :
        all.reversed().stream()
            .filter(one -> !one.files.isEmpty())
            .sorted(Comparator.comparingLong(one -> -one.last))
            .limit(MOST)
            .toList()) {
      Deed deed = group.key.deed;
      String subject =
          Stream.concat(group.files.keySet().stream(), group.folders.stream())
              .reduce(ChangeGroups::shared)
              .orElseThrow();
      boolean whole =
          group.files.containsKey(subject)
              || group.folders.contains(subject)
              || (deed == Deed.DELETED && isGone(subject, fs));
      groups.add(
          new Group(
              deed,
              group.name,
              subject.isEmpty() ? "/" : subject,
              whole,
              before(group, fs),
              group.last,
              List.copyOf(group.files.keySet()),
              deed == Deed.MOVED ? List.copyOf(group.files.values()) : List.of()));
    }
    return groups;
  }

  /** Once a file of a group has moved, gone or come back, what follows is another deed. */
  private void end(String path) {
    if (latest.remove(path) instanceof Open group) {
      open.remove(group.key, group);
    }
  }

  private Open groupFor(
      String device, String name, Deed deed, String path, boolean folder, long time) {
    int slash = path.indexOf('/', 1);
    Key key = new Key(device, deed, slash > 0 ? path.substring(0, slash) : folder ? path : "");
    Open group = open.get(key);
    if (group == null
        || Math.abs(time - group.last) > GAP
        || (deed != Deed.CHANGED && group.files.containsKey(path))) {
      group = new Open(key, name, path, time);
      open.put(key, group);
      all.add(group);
    }
    group.last = time;
    return group;
  }

  /** A change is signed when it ends, and the old version is set aside when it begins. */
  private static long before(Open group, CryptoFileSystem fs) throws IOException {
    long begun = group.first;
    if (group.key.deed != Deed.ADDED && group.files.containsKey(group.firstPath)) {
      try {
        begun =
            new History(fs)
                .list(group.firstPath).versions().stream()
                    .filter(
                        one ->
                            one.saved() < group.first && Math.abs(one.until() - group.first) < GAP)
                    .max(Comparator.comparingLong(History.Version::saved))
                    .map(History.Version::until)
                    .filter(
                        until -> until < group.first + 1000) // Signed times are in milliseconds.
                    .orElse(begun);
      } catch (History.Refusal _) {
        // No version of it is kept.
      }
    }
    return begun - 1;
  }

  private static boolean isGone(String path, CryptoFileSystem fs) {
    try {
      var _ = fs.locator().toStored(path.isEmpty() ? "/" : path);
      return false;
    } catch (IOException _) {
      return true;
    }
  }

  private static String shared(String one, String other) {
    String common = one;
    while (!other.equals(common) && !other.startsWith(common + '/')) {
      common = common.substring(0, common.lastIndexOf('/'));
    }
    return common;
  }

  private static boolean isScratch(String path) {
    return SCRATCH.matcher(path).matches();
  }
}
