package coffer.core.history;

import static coffer.core.history.PathNames.spell;
import static coffer.core.history.PathNames.split;

import coffer.core.history.Event.Arrived;
import coffer.core.history.Event.Deed;
import coffer.core.history.Event.Kept;
import coffer.core.history.Past.Old;
import coffer.core.history.Past.OnRecord;
import coffer.core.history.Past.Thing;
import coffer.core.integrity.SealedAttributes;
import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.records.Cut;
import coffer.core.records.Life;
import coffer.core.records.Lives;
import coffer.core.records.Recorded;
import coffer.core.shared.SharedStore;
import coffer.core.store.Directory;
import coffer.fs.History;
import coffer.fs.History.Refusal;
import coffer.fs.History.Wish;
import coffer.fs.Kind;
import coffer.fs.SharedHistory;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds what a wish asks for: in this device's own history where that suffices, else in the
 * records.
 */
final class RestorePlanner {
  /** Whether some changes since the time asked for may not have been recorded. */
  boolean incomplete;

  private final FileTree tree;
  private final Recorder recorder;
  private final VersionFinder finder;
  private final PresentTree present;
  private final Wish wish;
  private final Runnable pulse;
  private final List<String> path;
  private final List<String> to;

  RestorePlanner(FileTree tree, Recorder recorder, VersionFinder finder, Wish wish, Runnable pulse)
      throws IOException {
    this.tree = tree;
    this.recorder = recorder;
    this.finder = finder;
    this.wish = wish;
    this.pulse = pulse;
    present = finder.present();
    path = split(wish.path());
    to = destination();
  }

  Restorer plan() throws IOException {
    Restorer restorer;
    if (wish.snapshot() instanceof String name) {
      SharedStore shared = SharedStore.require(recorder.shared);
      restorer = fromRecords(shared, shared.moments.cutOf(new SharedHistory.Moment(name, null)));
    } else {
      restorer = wish.at() instanceof Long time ? backTo(time) : versions();
    }
    if (!recorder.trimmer.isOn() && restorer.displaces()) {
      throw Refusal.historyOff(Messages.get("restore.historyOff"));
    }
    return restorer;
  }

  private Restorer backTo(long time) throws IOException {
    SharedStore shared = recorder.shared;
    boolean isRecorded = shared != null && time >= shared.index.begins();
    long since = recorder.trimmer.settings().since();
    if (shared != null && isRecorded && time < since) {
      return fromRecords(shared, shared.index.until(time));
    }
    if (time < since) {
      throw new Refusal(Messages.get("history.tooEarly", History.instant(since)));
    }
    PastTree past = new PastTree(present, recorder.index, recorder.detector.since(time), time);
    Thing thing = past.at(path);
    if (path.isEmpty() && !isRecorded && !wasRestored() && isBeforeAll(time, past)) {
      throw new Refusal(
          shared != null && shared.index.begins() != Long.MAX_VALUE
              ? Messages.get("restore.beforeHistory", History.instant(shared.index.begins()))
              : Messages.get("restore.beforeVault"));
    }
    Restorer restorer = newRestorer();
    restorer.plan(to, thing, past);
    incomplete = past.isUncertain() || !recorder.trimmer.isOn();
    // A device that has only just joined has no note of what others deleted before.
    boolean mayLack = thing == null || (path.isEmpty() && restorer.isEmpty());
    if (shared != null
        && isRecorded
        && (!restorer.failures.isEmpty() || (mayLack && shared.hasOthersChangesAfter(time)))) {
      incomplete = false;
      return fromRecords(shared, shared.index.until(time));
    }
    requireFound(thing);
    return restorer;
  }

  /**
   * For a time that no record reaches. This device's own history can reach beyond a gap, and back
   * to when the vault was here and still empty.
   */
  private boolean isBeforeAll(long time, Past past) throws IOException {
    if (!recorder.backingStore.wasCopiedAfter(time)) {
      return false;
    }
    return (recorder.shared != null && recorder.shared.index.lastGap() == 0)
        || past.in(Directory.ROOT_ID).values().stream().allMatch(Past.Nothing.class::isInstance);
  }

  private Restorer fromRecords(SharedStore shared, Cut cut) throws IOException {
    RecordedPast past =
        new RecordedPast(shared.at(cut), new SealedAttributes(tree.storage.format.cryptor()));
    Thing thing = past.at(path);
    requireFound(thing);
    Restorer restorer = newRestorer();
    restorer.plan(to, thing, past);
    return restorer;
  }

  /** Removing what did not exist yet is how a restore of something deleted is undone. */
  private void requireFound(@Nullable Thing thing) throws IOException {
    if (thing == null && (wish.to() != null || !wasRestored())) {
      throw new Refusal(
          Messages.get(
              wish.snapshot() != null ? "restore.notInSnapshot" : "restore.notThen", spell(path)));
    }
  }

  /** Whether the path exists, and a restore began at the very time asked for. */
  private boolean wasRestored() throws IOException {
    return present.node(path) != null
        && recorder.index.log.about(HistoryIndex.RESTORES).stream()
            .anyMatch(began -> Long.valueOf(began.event().time()).equals(wish.at()));
  }

  private Restorer versions() throws IOException {
    Restorer restorer = newRestorer();
    List<OldVersion> versions = finder.file(path).versions();
    List<VersionFinder.File> deleted =
        finder.under(path).stream()
            .filter(file -> file.deleted() && !file.path().equals(path))
            .toList();
    Integer number = wish.version();
    if (number != null && (number < 1 || number > versions.size())) {
      throw new Refusal(Messages.get("restore.noSuchVersion", spell(path), number));
    } else if (number != null) {
      restorer.plan(to, thing(versions.get(number - 1)));
    } else if (!versions.isEmpty() && deleted.isEmpty()) {
      requireLast(versions.getLast());
      restorer.plan(to, thing(versions.getLast()));
    } else if (deleted.isEmpty()) {
      throw new Refusal(Messages.get("restore.noVersions", spell(path)));
    }
    for (VersionFinder.File file : number == null ? deleted : List.<VersionFinder.File>of()) {
      List<String> target = new ArrayList<>(to);
      target.addAll(file.path().subList(path.size(), file.path().size()));
      if (new VersionLabels(recorder).isListed(file.versions().getLast())) {
        restorer.plan(target, thing(file.versions().getLast()));
      }
    }
    return restorer;
  }

  /** A spare has only its stored file's attributes, and its record has them all. */
  private static Thing thing(OldVersion version) {
    return version.kept() instanceof Kept kept
            && !(kept.origin().outside() && version.life() != null)
        ? new Old(kept)
        : new OnRecord(Objects.requireNonNull(version.life()));
  }

  /** What another device has written over since was a later version than any that is kept. */
  private void requireLast(OldVersion newest) throws IOException {
    String who = null;
    if (newest.life() instanceof Life life
        && life.end() instanceof Recorded.Changed end
        && recorder.shared instanceof SharedStore shared) {
      for (Life later : Lives.all(shared.index.of(end.key()))) {
        if (later.end() instanceof Recorded.Changed last
            && last.id() > end.id()
            && later.start().id() >= end.id()
            && !later.wasRenamed()
            && !shared.isOwn(last)) {
          who = shared.label(last);
        }
      }
    } else if (newest.kept() instanceof Kept kept && !kept.origin().outside()) {
      for (Arrived later : recorder.detector.since(kept.time()).noted(kept.at())) {
        who =
            (later.deed() == Deed.CHANGED || later.deed() == Deed.DELETED) && !later.who().isEmpty()
                ? later.author()
                : who;
      }
    }
    if (who != null) {
      throw new Refusal(Messages.get("restore.keptElsewhere", spell(path), who));
    }
  }

  private Restorer newRestorer() throws IOException {
    VersionReader reader = new VersionReader(tree.storage, recorder.store, present, recorder.index);
    return new Restorer(tree, recorder, present, reader, path, to, pulse);
  }

  private List<String> destination() throws IOException {
    if (wish.to() == null) {
      return path;
    }
    List<String> fresh = split(wish.to());
    if (present.node(fresh) != null) {
      throw new Refusal(Messages.get("restore.exists", spell(fresh)));
    }
    if (!(present.node(fresh.subList(0, fresh.size() - 1)) instanceof Inode parent)
        || parent.kind() != Kind.DIRECTORY) {
      throw new Refusal(Messages.get("restore.noFolder", spell(fresh)));
    }
    return fresh;
  }
}
