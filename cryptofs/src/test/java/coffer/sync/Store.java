package coffer.sync;

import coffer.sync.local.Layout;
import coffer.sync.remote.Remote;
import coffer.sync.remote.RemoteFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/** A provider in memory, with the habits of one kind. Others may act between any two steps. */
final class Store {
  enum Habit {
    /** Writes in place, deletes before it moves, and keeps only a coarse time. */
    WEBDAV,
    /** Has no folders, so a file and a folder can share a name. */
    BUCKET,
    /** Makes a second file of a name unless it is told to look first. */
    DRIVE
  }

  @SuppressWarnings("ArrayRecordComponent") // Two files of one name differ by identity.
  record Blob(byte[] bytes, long time) {}

  /** The first of each list is the one that a path reaches. */
  final TreeMap<String, List<Blob>> files = new TreeMap<>();

  final Set<String> folders = new TreeSet<>();
  final Habit habit;
  long time;
  long requests;
  long transferred;
  long capacity = Long.MAX_VALUE;
  Predicate<String> refuses = _ -> false;
  Runnable beforeCopy = () -> {};

  Store(Habit habit) {
    this.habit = habit;
  }

  byte[] get(String path) {
    return files.containsKey(path) ? files.get(path).getFirst().bytes : null;
  }

  void put(String path, byte[] bytes) {
    List<Blob> all = files.computeIfAbsent(path, _ -> new ArrayList<>());
    if (!all.isEmpty()) {
      all.removeFirst();
    }
    all.addFirst(new Blob(bytes, time));
    makeFolders(Layout.parentOf(path));
  }

  Map<String, byte[]> snapshot() {
    Map<String, byte[]> all = new TreeMap<>();
    files.keySet().forEach(path -> all.put(path, get(path)));
    return all;
  }

  void restore(Map<String, byte[]> snapshot) {
    time++;
    files.clear();
    folders.clear();
    snapshot.forEach(this::put);
  }

  /** {@code step} is run before each request, and may throw. */
  Remote remote(Runnable step) {
    return new View(
        () -> {
          requests++;
          step.run();
        });
  }

  private void makeFolders(String folder) {
    for (String at = folder; !at.isEmpty() && habit != Habit.BUCKET; at = Layout.parentOf(at)) {
      folders.add(at);
    }
  }

  private Blob take(String path) {
    List<Blob> all = files.get(path);
    Blob first = all == null ? null : all.removeFirst();
    if (all != null && all.isEmpty()) {
      files.remove(path);
    }
    return first;
  }

  private final class View implements Remote {
    private final Runnable step;

    View(Runnable step) {
      this.step = step;
    }

    @Override
    public Abilities abilities() {
      return new Abilities(
          habit != Habit.WEBDAV, true, habit != Habit.WEBDAV, habit == Habit.BUCKET);
    }

    @Override
    public void list(Collection<String> wanted, Sink sink) throws IOException {
      for (String folder : wanted) {
        for (Item item : children(folder)) {
          sink.take(item);
        }
      }
    }

    @Override
    public void listTop(List<String> prefixes, Sink sink) throws IOException {
      for (Item item : children("")) {
        if (!item.isFolder()) {
          sink.take(item);
        } else if (prefixes.stream().anyMatch(item.path()::startsWith)) {
          list(List.of(item.path()), sink);
        }
      }
    }

    @Override
    public void listBelow(String folder, Sink sink) throws IOException {
      for (Item item : children(folder)) {
        sink.take(item);
        if (item.isFolder()) {
          listBelow(item.path(), sink);
        }
      }
    }

    @Override
    public void download(List<String> paths, Path into) throws IOException {
      for (String path : paths) {
        step.run();
        byte[] bytes = get(path);
        if (bytes != null) {
          transferred += bytes.length;
          Files.createDirectories(into.resolve(path).getParent());
          Files.write(into.resolve(path), bytes);
        }
      }
    }

    @Override
    public void upload(Path from, List<String> paths, boolean areNew, Set<String> done)
        throws IOException {
      boolean failed = false;
      for (String path : paths) {
        byte[] bytes = Files.readAllBytes(from.resolve(path));
        step.run();
        if (files.keySet().stream().mapToLong(one -> get(one).length).sum() + bytes.length
            > capacity) {
          throw new RemoteFailure(RemoteFailure.Cause.FULL, "");
        }
        if (refuses.test(path) || isInTheWay(path)) {
          failed = true;
          continue;
        }
        if (habit == Habit.WEBDAV) {
          put(path, Arrays.copyOf(bytes, bytes.length / 2));
          step.run();
          if (get(path) == null) { // It was deleted under the writer.
            done.add(path);
            continue;
          }
        }
        if (habit == Habit.DRIVE && areNew && files.containsKey(path)) {
          files.get(path).add(new Blob(bytes, time));
        } else {
          put(path, bytes);
        }
        transferred += bytes.length;
        done.add(path);
        step.run();
      }
      if (failed) {
        throw new RemoteFailure(RemoteFailure.Cause.OTHER, "refused");
      }
    }

    @Override
    public void move(String from, String to, List<String> paths, Set<String> done)
        throws IOException {
      if (to.isEmpty() || from.startsWith(to + '/')) { // As rclone 1.60 has it.
        throw new RemoteFailure(RemoteFailure.Cause.OTHER, "overlapping remotes");
      }
      for (String name : paths) {
        String target = to + '/' + name;
        step.run();
        if (get(from + '/' + name) != null) {
          take(target);
          step.run();
          if (isInTheWay(target)) {
            throw new RemoteFailure(RemoteFailure.Cause.OTHER, "refused");
          }
          put(target, take(from + '/' + name).bytes);
          done.add(name);
        }
      }
    }

    @Override
    public void rename(String from, String to) throws IOException {
      copy(from, to);
      take(from);
    }

    @Override
    public void copy(String from, String to) throws IOException {
      step.run();
      beforeCopy.run();
      if (get(from) == null || isInTheWay(to)) {
        throw new RemoteFailure(RemoteFailure.Cause.NOT_FOUND, "");
      }
      put(to, get(from));
    }

    @Override
    public void delete(List<String> paths) {
      for (String path : paths) {
        step.run();
        take(path);
      }
    }

    @Override
    public void makeFolder(String folder) {
      step.run();
      makeFolders(folder);
    }

    @Override
    public void removeEmpty(Collection<String> wanted) {
      for (String top : wanted) {
        step.run();
        folders.removeIf(
            folder -> (folder + '/').startsWith(top + '/') && below(folder + '/').isEmpty());
      }
    }

    @Override
    public void mergeDuplicates() {
      step.run();
      for (List<Blob> all : files.values()) {
        Blob first = all.removeFirst();
        all.removeIf(other -> Arrays.equals(other.bytes, first.bytes));
        all.addFirst(first);
      }
    }

    private boolean isInTheWay(String path) {
      return habit != Habit.BUCKET
          && (folders.contains(path) || files.containsKey(Layout.parentOf(path)));
    }

    private Map<String, List<Blob>> below(String prefix) {
      return files.subMap(prefix, prefix + Character.MAX_VALUE);
    }

    private List<Item> children(String folder) {
      step.run();
      String prefix = folder.isEmpty() ? "" : folder + '/';
      Set<String> inside = new TreeSet<>();
      folders.stream().filter(one -> Layout.parentOf(one).equals(folder)).forEach(inside::add);
      List<Item> items = new ArrayList<>();
      below(prefix)
          .forEach(
              (path, blobs) -> {
                int slash = path.indexOf('/', prefix.length());
                if (slash >= 0) {
                  inside.add(path.substring(0, slash));
                } else {
                  blobs.forEach(
                      blob -> items.add(new Item(path, false, blob.bytes.length, stamp(blob))));
                }
              });
      inside.forEach(one -> items.add(new Item(one, true, 0, 1)));
      return items;
    }

    private long stamp(Blob blob) {
      long seen = habit == Habit.WEBDAV ? blob.time : Arrays.hashCode(blob.bytes) & 0xffffffffL;
      return (seen << 24) + blob.bytes.length + 1;
    }
  }
}
