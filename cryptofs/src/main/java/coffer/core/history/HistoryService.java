package coffer.core.history;

import static coffer.core.history.PathNames.spell;
import static coffer.core.history.PathNames.split;

import coffer.core.history.Event.Arrived;
import coffer.core.history.Event.Deed;
import coffer.core.history.Event.Form;
import coffer.core.history.Event.Gap;
import coffer.core.history.Event.Kept;
import coffer.core.history.PastTree.Thing;
import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.fs.History;
import coffer.fs.History.Listing;
import coffer.fs.History.Quota;
import coffer.fs.History.Refusal;
import coffer.fs.History.Restored;
import coffer.fs.History.Version;
import coffer.fs.History.Wish;
import coffer.fs.Kind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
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

  @Override
  public Listing list(String path) throws IOException {
    return answer(
        present -> {
          List<Version> versions = new ArrayList<>();
          for (VersionFinder.File file : finder(present).under(split(path))) {
            describe(file, versions);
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
          long undoAt = recorder.log.now();

          VersionReader reader =
              new VersionReader(tree.storage, recorder.store, present, recorder.index);
          List<String> to = destination(wish, present);
          Restorer restorer =
              new Restorer(tree, recorder, present, reader, split(wish.path()), to, pulse);
          boolean incomplete = false;
          if (wish.at() == null) {
            planVersions(wish, to, finder(present), restorer);
          } else {
            PastTree past = past(present, wish.at());
            Thing thing = past.at(split(wish.path()));
            // Removing what did not exist yet is how a restore of something deleted is undone.
            if (thing == null && (wish.to() != null || !wasRestored(present, wish))) {
              throw new Refusal(
                  spell(split(wish.path()))
                      + " did not exist at that time. Check the path, or choose a later time.");
            }
            restorer.plan(to, thing, past);
            incomplete = past.isUncertain() || !trimmer.isOn();
          }
          if (!trimmer.isOn() && restorer.displaces()) {
            throw new Refusal(
                "The history is off, so this could not be undone. Switch it on with `coffer history"
                    + " --on`, or restore to a new path with --to.");
          }
          recorder.note(new Event.Restoring(undoAt));
          restorer.run();
          return new Restored(
              restorer.written,
              restorer.removed,
              List.copyOf(restorer.failures),
              undoAt,
              incomplete);
        });
  }

  @Override
  public Listing usage() throws IOException {
    return answer(_ -> listing(List.of()));
  }

  @Override
  public Listing setQuota(Quota quota) throws IOException {
    if (quota.days() < 1
        || quota.days() > MOST_DAYS
        || quota.bytes() < 1
        || quota.bytes() > MOST_BYTES) {
      throw new Refusal(
          "A quota is from 1 to 36500 days, and at least 1 byte. To keep nothing, switch it off.");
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
          trimmer.sweep();
          trimmer.trim(recorder.log.now());
          return listing(List.of());
        });
  }

  @Override
  public Listing purge(String path) throws IOException {
    tree.requireWritable();
    return answer(
        present -> {
          if (split(path).isEmpty()) {
            trimmer.purge();
            return listing(List.of());
          }
          Set<Kept> unwanted = new HashSet<>();
          finder(present).under(split(path)).forEach(file -> unwanted.addAll(file.versions()));
          if (unwanted.isEmpty()) {
            throw unknown(path);
          }
          trimmer.purge(unwanted);
          return listing(List.of());
        });
  }

  private <T> T answer(Request<T> request) throws IOException {
    synchronized (trimmer) {
      trimmer.load();
      recorder.awaitCopies();
      try (PresentTree present = new PresentTree(tree)) {
        recorder.index.catchUp();
        return request.run(present);
      } finally {
        recorder.upkeep.rest();
      }
    }
  }

  private VersionFinder finder(PresentTree present) {
    return new VersionFinder(present, recorder.index.log);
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

  private void describe(VersionFinder.File file, List<Version> into) throws IOException {
    for (int number = 1; number <= file.versions().size(); number++) {
      Kept kept = file.versions().get(number - 1);
      if (!VersionReader.isDropped(recorder.store, kept)) {
        into.add(
            new Version(
                spell(file.path()),
                number,
                kept.time(),
                History.micros(kept.modified()),
                tree.storage.geometry.size(kept.storedSize()),
                kept.cause(),
                file.deleted() && number == file.versions().size(),
                problem(file.versions().subList(number - 1, file.versions().size()))));
      }
    }
  }

  /** Why the first of these versions cannot be restored, if that shows without reading it. */
  private @Nullable String problem(List<Kept> versions) throws IOException {
    Kept first = versions.getFirst();
    if (first.form() == Form.BLOCKS
        && recorder.backingStore.isRemote()
        && recorder.store.place(HistoryStore.BASES, first.base()).statIfExists() == null
        && versions.stream()
            .filter(later -> later.form() != Form.BLOCKS)
            .limit(1)
            .anyMatch(Kept::wasNotFetched)
        && Delta.index(recorder.geometry, recorder.store.place(HistoryStore.VERSIONS, first.file()))
                .size()
            < recorder.geometry.blocks(first.storedSize())) {
      return VersionReader.BASE_NOT_FETCHED;
    }
    return VersionReader.problem(recorder.store, first);
  }

  private PastTree past(PresentTree present, long time) throws IOException {
    long since = trimmer.settings().since();
    if (time < since) {
      throw new Refusal(
          "The history goes back only to " + History.instant(since) + ". Choose a later time.");
    }
    return new PastTree(present, recorder.index, recorder.watch.since(time), time);
  }

  /** Whether the path exists, and a restore began at the very time asked for. */
  private boolean wasRestored(PresentTree present, Wish wish) throws IOException {
    return present.node(split(wish.path())) != null
        && recorder.index.log.about(HistoryIndex.RESTORES).stream()
            .anyMatch(began -> Long.valueOf(began.event().time()).equals(wish.at()));
  }

  private void planVersions(Wish wish, List<String> to, VersionFinder finder, Restorer restorer)
      throws IOException {
    List<String> path = split(wish.path());
    List<Kept> versions = finder.file(path).versions();
    List<VersionFinder.File> deleted =
        finder.under(path).stream()
            .filter(file -> file.deleted() && !file.path().equals(path))
            .toList();
    if (wish.version() != null && (wish.version() < 1 || wish.version() > versions.size())) {
      throw new Refusal(
          spell(path) + " has no version " + wish.version() + ". List them with `coffer history`.");
    } else if (wish.version() != null || (!versions.isEmpty() && deleted.isEmpty())) {
      if (wish.version() == null) {
        requireLast(path, versions.getLast());
      }
      restorer.plan(
          to, versions.get(wish.version() == null ? versions.size() - 1 : wish.version() - 1));
    } else if (deleted.isEmpty()) {
      throw new Refusal(
          spell(path)
              + " has no old version, and nothing deleted under it. To take a folder back in time,"
              + " give --at.");
    }
    for (VersionFinder.File file :
        wish.version() == null ? deleted : List.<VersionFinder.File>of()) {
      List<String> target = new ArrayList<>(to);
      target.addAll(file.path().subList(path.size(), file.path().size()));
      if (!VersionReader.isDropped(recorder.store, file.versions().getLast())) {
        restorer.plan(target, file.versions().getLast());
      }
    }
  }

  /** What another device has written over since was a later version than any that is kept. */
  private void requireLast(List<String> path, Kept newest) throws IOException {
    for (Arrived later : recorder.watch.since(newest.time()).noted(newest.at())) {
      if ((later.deed() == Deed.CHANGED || later.deed() == Deed.DELETED)
          && !later.who().isEmpty()) {
        throw new Refusal(
            spell(path)
                + " was last changed by "
                + later.who()
                + ", so its last version is not kept here. Restore it there, or choose an older one"
                + " with `coffer history` and --version.");
      }
    }
  }

  private static List<String> destination(Wish wish, PresentTree present) throws IOException {
    if (wish.to() == null) {
      return split(wish.path());
    }
    List<String> to = split(wish.to());
    if (present.node(to) != null) {
      throw new Refusal(spell(to) + " already exists in the vault. Choose a new path.");
    }
    if (!(present.node(to.subList(0, to.size() - 1)) instanceof Inode parent)
        || parent.kind() != Kind.DIRECTORY) {
      throw new Refusal(
          "The vault has no folder to hold "
              + spell(to)
              + ". Choose a path inside the vault; from there you can copy it anywhere.");
    }
    return to;
  }

  private static Refusal unknown(String path) {
    return new Refusal(
        "Nothing in the vault or its history matches "
            + path
            + ". Give a path from the top of the vault.");
  }
}
