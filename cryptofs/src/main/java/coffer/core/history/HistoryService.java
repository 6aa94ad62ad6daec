package coffer.core.history;

import static coffer.core.history.PathNames.split;

import coffer.core.history.Event.Gap;
import coffer.core.history.Event.Kept;
import coffer.core.nodes.FileTree;
import coffer.core.records.Life;
import coffer.core.shared.SharedStore;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.Spot;
import coffer.fs.History;
import coffer.fs.History.Listing;
import coffer.fs.History.Quota;
import coffer.fs.History.Refusal;
import coffer.fs.History.Restored;
import coffer.fs.History.Version;
import coffer.fs.History.Wish;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Answers what a user asks of the history. Each call holds the trimmer's monitor. */
public final class HistoryService implements History.Service {
  private interface Request<T> {
    T run(PresentTree present) throws IOException;
  }

  private static final int MOST_DAYS = 36_500;
  private static final long MOST_BYTES = 1L << 59;

  private final FileTree tree;
  private final Recorder recorder;
  private final Trimmer trimmer;

  public HistoryService(FileTree tree, Recorder recorder) {
    this.tree = tree;
    this.recorder = recorder;
    this.trimmer = recorder.trimmer;
  }

  /** Whether anything can be set to be kept for so long. */
  public static boolean isDays(int days) {
    return days >= 1 && days <= MOST_DAYS;
  }

  /** Whether a quota can be this large. */
  public static boolean isBytes(long bytes) {
    return bytes >= 1 && bytes <= MOST_BYTES;
  }

  @Override
  public Listing list(String path) throws IOException {
    return answer(
        present -> {
          List<Version> versions = new ArrayList<>();
          for (VersionFinder.File file : finder(present).under(split(path))) {
            versions.addAll(new VersionLabels(recorder).of(file));
          }
          if (versions.isEmpty() && present.node(split(path)) == null) {
            throw unknown(path);
          }
          return listing(versions);
        });
  }

  @Override
  public Restored restore(Wish wish, Runnable pulse) throws IOException {
    tree.requireWritable();
    return answer(
        present -> {
          RestorePlanner planner = new RestorePlanner(tree, recorder, finder(present), wish, pulse);
          Restorer restorer = planner.plan();
          long undoAt = recorder.log.now();
          recorder.note(new Event.Restoring(undoAt));
          // A snapshot comes back whole, or not at all. With --to, nothing is displaced.
          boolean whole = wish.snapshot() != null && wish.to() == null;
          restorer.run(whole);
          if (whole && restorer.failures.isEmpty() && wish.snapshot() instanceof String name) {
            SharedStore.require(recorder.shared).restoredFrom(name);
          }
          if (wish.to() == null
              && split(wish.path()).isEmpty()
              && restorer.failures.isEmpty()
              && wish.at() instanceof Long time
              && recorder.shared instanceof SharedStore shared) {
            shared.restoredTo(time);
          }
          return new Restored(
              restorer.written,
              restorer.removed,
              List.copyOf(restorer.failures),
              undoAt,
              planner.incomplete);
        });
  }

  @Override
  public History.Plan plan(Wish wish, Runnable pulse) throws IOException {
    tree.requireWritable();
    return answer(
        present ->
            new RestorePlanner(tree, recorder, finder(present), wish, pulse).plan().rehearse());
  }

  @Override
  public String storedPathOf(String path) throws IOException {
    List<String> names = split(path);
    return answer(
        present -> {
          VersionFinder finder = finder(present);
          String found = null;
          long latest = -1;
          for (String folder :
              names.isEmpty()
                  ? Set.<String>of()
                  : finder.folders(names.subList(0, names.size() - 1))) {
            Spot spot = new Spot(folder, names.getLast());
            for (var last : lastOf(spot, finder.recorded()).entrySet()) {
              if (last.getKey() > latest) {
                latest = last.getKey();
                Directory directory = tree.view.directories.withId(folder);
                found =
                    new Entry(
                            directory,
                            tree.view.names.encrypt(directory, spot.name()),
                            last.getValue())
                        .payload()
                        .path();
              }
            }
          }
          Set<String> folders = found == null ? finder.folders(names) : Set.of();
          if (found == null && folders.isEmpty()) {
            throw new PosixException(Errno.ENOENT);
          }
          return found != null
              ? found
              : tree.view.directories.withId(List.copyOf(folders).getLast()).regular().path();
        });
  }

  /** The kinds of file that a name has had, by when each went or, if it has been lost, came. */
  private Map<Long, Kind> lastOf(Spot spot, @Nullable RecordedVersions recorded)
      throws IOException {
    Map<Long, Kind> kinds = new HashMap<>();
    for (Logged logged : recorder.index.log.about(spot)) {
      if (logged.event() instanceof Kept kept) {
        kinds.put(kept.time(), kept.kind());
      }
    }
    for (Life life : recorded == null ? List.<Life>of() : recorded.lives(spot)) {
      if (life.kind() != Kind.DIRECTORY) {
        kinds.put(Objects.requireNonNullElse(life.end(), life.start()).time(), life.kind());
      }
    }
    return kinds;
  }

  @Override
  public Listing usage() throws IOException {
    return answer(_ -> listing(List.of()));
  }

  @Override
  public Listing setQuota(Quota quota) throws IOException {
    if (!isDays(quota.days()) || !isBytes(quota.bytes())) {
      throw new Refusal(Messages.get("history.badQuota"));
    }
    tree.requireWritable();
    return answer(
        _ -> {
          boolean resumes = quota.on() && !trimmer.isOn();
          trimmer.set(quota, trimmer.settings().since());
          if (resumes) {
            recorder.log.add(new Gap(recorder.log.now()));
            recorder.log.flush();
          }
          recorder.settle();
          trimmer.sweep();
          trimmer.trim(recorder.log.now());
          return listing(List.of());
        });
  }

  @Override
  public Listing purge(String path, boolean shared) throws IOException {
    tree.requireWritable();
    // Out here, since a second attempt would not find what the first has dropped.
    Set<Kept> unwanted = new HashSet<>();
    Set<Long> files = new HashSet<>();
    return answer(
        present -> {
          boolean all = split(path).isEmpty();
          for (VersionFinder.File file :
              all ? List.<VersionFinder.File>of() : finder(present).under(split(path))) {
            for (OldVersion version : file.versions()) {
              if (version.kept() instanceof Kept kept) {
                unwanted.add(kept);
                files.add(new KeptBlocks(recorder).fileIdOf(kept));
              }
              if (version.life() instanceof Life life) {
                files.add(life.version().fileId());
              }
            }
          }
          if (!all && unwanted.isEmpty() && files.isEmpty()) {
            throw unknown(path);
          }
          files.remove(0L);
          recorder.settle(); // What a snapshot holds has to be in the vault first.
          if (all) {
            trimmer.purge();
            recorder.spares.clear();
          } else {
            trimmer.purge(unwanted);
          }
          int held =
              !shared || recorder.shared == null || (!all && files.isEmpty())
                  ? 0
                  : recorder.shared.purge(all ? null : files, recorder.log.now());
          recorder.settle();
          if (held > 0) {
            throw new Refusal(Messages.get("purge.held", held));
          }
          return listing(List.of());
        });
  }

  private <T> T answer(Request<T> request) throws IOException {
    return recorder.withShared(
        () -> {
          try (PresentTree present = new PresentTree(tree)) {
            return request.run(present);
          }
        });
  }

  private VersionFinder finder(PresentTree present) {
    return new VersionFinder(
        present, recorder, recorder.shared == null ? null : new RecordedVersions(recorder.shared));
  }

  private Listing listing(List<Version> versions) throws IOException {
    HistoryStore.Settings settings = trimmer.settings();
    return new Listing(
        settings.quota(),
        trimmer.usedBytes(),
        settings.since(),
        versions,
        recorder.backingStore.isRemote());
  }

  private static Refusal unknown(String path) {
    return new Refusal(Messages.get("history.noMatch", path));
  }
}
