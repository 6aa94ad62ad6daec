package coffer.core.history;

import coffer.core.current.Spare;
import coffer.core.current.SpareKeeper;
import coffer.core.history.Event.Form;
import coffer.core.history.Event.Kept;
import coffer.core.history.Event.Origin;
import coffer.core.store.Entry;
import coffer.core.view.Spot;
import coffer.fs.ExtendedAttributes;
import coffer.fs.History.Cause;
import coffer.fs.History.Refusal;
import coffer.journal.Version;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Makes a version of each spare whose file something else has replaced, damaged or deleted. */
record OutsideVersions(Recorder recorder) implements SpareKeeper {
  @Override
  public void displaced(
      Spot at, Spare spare, Place file, @Nullable Version version, boolean deleted)
      throws IOException {
    HistoryStore store = recorder.store;
    long time = recorder.log.now();
    Stat stat = file.stat();
    store.hold(HistoryStore.name(time));
    try {
      recorder.requireFit(stat.size());
      Place place = store.toWrite(HistoryStore.VERSIONS).resolve(HistoryStore.name(time));
      // Another name of that file may still be in the vault, and be written there.
      if (stat.links() > 1 && !isOnlyBase(spare, stat)) {
        recorder.requireRoom(stat.size());
        try (Descriptor from = HistoryStore.open(file)) {
          HistoryStore.copy(from, place);
        }
      } else {
        file.renameOver(place);
      }
      Origin origin =
          new Origin(
              version == null ? 0 : version.fileId(),
              version == null ? 0 : version.digest(),
              spare.saved(),
              true,
              false,
              null);
      recorder.record(
          new Kept(
              time,
              at,
              spare.kind(),
              deleted ? Cause.DELETED : Cause.REPLACED,
              Form.COPY,
              spare.mode(),
              spare.modified(),
              stat.size(),
              HistoryStore.base(spare.mark(), spare.stored().inode()),
              "",
              spare.modified(),
              ExtendedAttributes.NONE,
              origin));
    } catch (Refusal e) {
      recorder.warn(e);
    } finally {
      store.release(HistoryStore.name(time));
    }
  }

  /** Half of the quota, as far as the versions leave that free. */
  @Override
  public void betweenFiles() {
    recorder.upkeep.throttle.step();
  }

  @Override
  public long budget() throws IOException {
    long quota = recorder.trimmer.settings().quota().bytes();
    return Math.clamp(quota - recorder.index.versions.bytes(), 0, quota / 2);
  }

  @Override
  public boolean hasRoom(long bytes) throws IOException {
    return recorder.store.hasRoom(bytes);
  }

  @Override
  public void touched(Entry entry) {
    recorder.onTouch.accept(entry);
  }

  private boolean isOnlyBase(Spare spare, Stat stat) throws IOException {
    String base = HistoryStore.base(spare.mark(), stat.inode());
    return stat.links() == 2
        && recorder.store.place(HistoryStore.BASES, base).statIfExists() != null;
  }
}
