package coffer.app.history;

import coffer.app.core.Strings;
import coffer.app.ui.Findings;
import coffer.app.vaults.HistoryRoom;
import coffer.fs.History;
import coffer.fs.Meter;
import coffer.mount.Histories;
import coffer.mount.PlainPaths;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What going back would do, worked out before anything changes. Paths are from the top of the
 * vault. It is built away from the UI thread, and then only read.
 */
public final class Restoration {
  /** What happens to one path. */
  public enum Effect {
    FAILS,
    REMOVED,
    REPLACED,
    MOVED,
    WRITTEN
  }

  /** {@code detail} is the cause of a failure, or where a path moves to. */
  public record Step(Effect effect, String path, String detail) {}

  /** Fills a restoration in. It may block. */
  public interface Recipe {
    void fill(Restoration restoration) throws VaultException;
  }

  /** {@code undo} takes it back, and is empty if that cannot be done in one step. */
  record Result(
      int written,
      int removed,
      int moved,
      List<Step> failures,
      List<History.Wish> undo,
      boolean incomplete) {}

  final Histories history;
  final Path mount;
  final List<Step> steps = new ArrayList<>();

  /** What the user should read before agreeing; empty if nothing. */
  String note = "";

  private final HistoryRoom room;
  private final Meter meter;
  private final List<History.Wish> wishes = new ArrayList<>();
  private final List<Step> refused = new ArrayList<>();
  private final List<Step> direct = new ArrayList<>();
  private final Set<String> shifted = new HashSet<>();
  private final List<String> emptied = new ArrayList<>();

  Restoration(Histories history, Path mount, DeviceHome home, Meter meter) {
    room = new HistoryRoom(history, home);
    this.history = history;
    this.mount = mount;
    this.meter = meter;
  }

  boolean changesAnything() {
    return steps.stream().anyMatch(step -> step.effect != Effect.FAILS);
  }

  /** One that is refused is listed as a failure, and does not stop the others. */
  void wish(List<History.Wish> all) throws VaultException {
    for (int done = 0; done < all.size(); done++) {
      History.Wish wish = all.get(done);
      Meter counting = counting(meter, done, all.size());
      counting.show(Meter.Reading.COUNTING);
      try {
        take(wish, history.plan(wish, counting));
      } catch (VaultException e) {
        if (e.isHistoryOff()) { // Its own message names a command.

          throw new VaultException(Strings.get("restore.off"));
        }
        refuse(wish.path(), e.getMessage());
      }
    }
  }

  /** Takes a wish for a whole folder, which is far quicker, if it writes these and no more. */
  boolean wishIfExactly(History.Wish wish, Set<String> paths) {
    try {
      History.Plan plan = history.plan(wish, meter);
      if (plan.failures().isEmpty()
          && plan.removed().isEmpty()
          && paths.equals(Set.copyOf(plan.written()))) {
        take(wish, plan);
        return true;
      }
    } catch (VaultException _) {
      // Each file says for itself why not.
    }
    return false;
  }

  /** Only if the history will keep them. Folders up to {@code top} go too, once they are empty. */
  void remove(List<String> files, @Nullable String top) throws VaultException {
    List<String> there = files.stream().filter(file -> isThere(file) && !isFolder(file)).toList();
    if (there.isEmpty()) {
      return;
    }
    requireKept(there);
    for (String file : there) {
      add(new Step(Effect.REMOVED, file, ""));
      for (String folder = Names.parent(file);
          top != null && !folder.equals("/") && folder.startsWith(top);
          folder = Names.parent(folder)) {
        emptied.add(folder);
      }
    }
  }

  /** Never over anything. Returns whether it is expected to work. */
  boolean move(String from, String to) {
    String obstacle = "";
    if (!isShifted(from) && !isThere(from)) {
      obstacle = Strings.get("restore.gone");
    } else if (!isShifted(to) && isBehindLink(to)) {
      obstacle = Strings.get("restore.linked");
    } else if (!isShifted(to) && isThere(to)) {
      obstacle = Strings.get("restore.taken", Findings.shown(to));
    }
    if (!obstacle.isEmpty()) {
      refuse(from, obstacle);
      return false;
    }
    shifted.addAll(List.of(from, to));
    add(new Step(Effect.MOVED, from, to));
    return true;
  }

  private boolean isThere(String path) {
    return !isBehindLink(path) && Files.exists(at(path), LinkOption.NOFOLLOW_LINKS);
  }

  private boolean isFolder(String path) {
    return !isBehindLink(path) && Files.isDirectory(at(path), LinkOption.NOFOLLOW_LINKS);
  }

  /** A link in a folder's place can lead out of the vault, where nothing is kept or encrypted. */
  private boolean isBehindLink(String path) {
    return Stream.iterate(Names.parent(path), above -> !above.equals("/"), Names::parent)
        .anyMatch(above -> Files.isSymbolicLink(at(above)));
  }

  /** Whether an earlier move will have changed what is there. */
  private boolean isShifted(String path) {
    return Stream.iterate(path, above -> !above.equals("/"), Names::parent)
        .anyMatch(shifted::contains);
  }

  private void requireKept(List<String> files) throws VaultException {
    if (!files.isEmpty() && !room.keeps(files.getFirst(), sizeOf(files))) {
      throw new VaultException(Strings.get("restore.notKept"));
    }
  }

  /** Whether what it replaces or removes could be had again. */
  boolean hasRoom() {
    return room.diskTakes(
        sizeOf(
            steps.stream().filter(step -> step.effect != Effect.FAILS).map(Step::path).toList()));
  }

  private long sizeOf(List<String> files) {
    return files.stream().mapToLong(file -> at(file).toFile().length()).sum();
  }

  Result run(Meter progress) throws VaultException {
    // The preview may have stood open for long.
    requireKept(
        direct.stream().filter(step -> step.effect == Effect.REMOVED).map(Step::path).toList());
    long start = History.micros(Instant.now());
    // What was refused beforehand is not tried, and has failed all the same.
    List<Step> failures = new ArrayList<>(refused);
    List<History.Wish> undo = new ArrayList<>();
    int written = 0;
    int removed = 0;
    int moved = 0;
    boolean incomplete = false;
    int total = wishes.size() + direct.size();
    int done = 0;
    // Moves come first: they free the names of what they had replaced.
    for (Step step : direct) {
      counting(progress, done++, total).show(Meter.Reading.COUNTING);
      try {
        if (!isThere(step.path)) { // As after locking, which leaves an ordinary folder here.
          failures.add(new Step(Effect.FAILS, step.path, Strings.get("restore.gone")));
        } else if (step.effect == Effect.MOVED && isBehindLink(step.detail)) {
          failures.add(new Step(Effect.FAILS, step.path, Strings.get("restore.linked")));
        } else if (step.effect == Effect.MOVED) {
          Files.createDirectories(at(Names.parent(step.detail)));
          Files.move(at(step.path), at(step.detail));
          moved++;
        } else {
          Files.delete(at(step.path));
          removed++;
          undo.add(new History.Wish(step.path, null, start, null));
        }
      } catch (IOException e) {
        failures.add(
            new Step(
                Effect.FAILS,
                step.path,
                VaultException.failed(Strings.get("cannot.change", Findings.shown(step.path)), e)
                    .getMessage()));
      }
    }
    for (History.Wish wish : wishes) {
      Meter counting = counting(progress, done++, total);
      counting.show(Meter.Reading.COUNTING);
      try {
        History.Restored restored = history.restore(wish, counting);
        written += restored.written();
        removed += restored.removed();
        incomplete |= restored.incomplete();
        restored
            .failures()
            .forEach(one -> failures.add(new Step(Effect.FAILS, one.path(), one.problem())));
        undo.addFirst(
            new History.Wish(
                Objects.requireNonNullElse(wish.to(), wish.path()), null, restored.undoAt(), null));
      } catch (VaultException e) {
        failures.add(new Step(Effect.FAILS, wish.path(), e.getMessage()));
      }
    }
    emptied.stream()
        .distinct()
        .sorted(Comparator.reverseOrder())
        .filter(this::isFolder)
        .forEach(
            folder -> {
              var _ = at(folder).toFile().delete();
            });
    return new Result(written, removed, moved, failures, moved == 0 ? undo : List.of(), incomplete);
  }

  private Path at(String path) {
    return PlainPaths.parse(mount + path);
  }

  private void refuse(String path, String why) {
    Step step = new Step(Effect.FAILS, path, why);
    steps.add(step);
    refused.add(step);
  }

  private void add(Step step) {
    steps.add(step);
    direct.add(step);
  }

  private void take(History.Wish wish, History.Plan plan) {
    wishes.add(wish);
    plan.failures().forEach(one -> steps.add(new Step(Effect.FAILS, one.path(), one.problem())));
    plan.removed().forEach(path -> steps.add(new Step(Effect.REMOVED, path, "")));
    for (String path : plan.written()) {
      boolean there = !isShifted(path) && isThere(path);
      steps.add(new Step(there ? Effect.REPLACED : Effect.WRITTEN, path, ""));
    }
  }

  private static Meter counting(Meter meter, int done, int total) {
    return total == 1 ? meter : _ -> meter.show(new Meter.Reading(done, total, 0, 0));
  }
}
