package coffer.core.history;

import coffer.core.history.Event.Held;
import coffer.core.history.Event.Moved;
import coffer.core.nodes.HardLinks;
import coffer.core.nodes.Inode;
import coffer.core.nodes.NodeTable;
import coffer.core.nodes.OpenFile;
import coffer.core.nodes.VersionKeeper.Scope;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.fs.History;
import coffer.fs.Kind;
import coffer.posix.Stat;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * For a vault with no journal: notes how this device found and left each entry and folder that it
 * changed. {@link FingerprintReplay} takes every other difference for a change from outside.
 */
final class FingerprintDetector implements ChangeDetector {
  private static final int REMEMBERED = 4096;

  final Recorder recorder;
  final View view;
  private final Notes notes;
  private final NodeTable nodes;
  private final Set<Inode> writing = ConcurrentHashMap.newKeySet();
  // The latest notes, which need not be taken again.
  private final Cache<Spot, Held> recent =
      CacheBuilder.newBuilder()
          .maximumSize(REMEMBERED)
          .expireAfterWrite(Duration.ofHours(1))
          .build();

  FingerprintDetector(Recorder recorder, View view, NodeTable nodes) {
    this.recorder = recorder;
    this.notes = recorder.notes;
    this.view = view;
    this.nodes = nodes;
  }

  /** What stands for a directory's own stored folder. */
  static Spot inside(String directory) {
    return new Spot(directory, "");
  }

  @Override
  public Since since(long time) throws IOException {
    return new FingerprintReplay(this, time);
  }

  @Override
  public Scope around(Directory... directories) {
    note(false, directories);
    return () -> note(true, directories);
  }

  @Override
  public void touching(Entry entry) {
    notes.take(
        () -> {
          Spot spot = recorder.shownAs(entry);
          if (entry.kind() == Kind.DIRECTORY) { // A rename moves its folder's change time too.
            note(false, view.directories.of(entry));
          }
          // If it has changed all the same, that still shows later.
          if (!(remembered(spot) instanceof Held last)
              || last.print().modified() != 0
              || last.modified() != History.micros(entry.payload().stat().modified())) {
            note(find(spot, entry, false));
          }
        });
  }

  @Override
  public void touched(Entry entry) {
    notes.take(
        () -> {
          Spot spot = recorder.shownAs(entry);
          if (remembered(spot) instanceof Held last && last.print().modified() != 0) {
            note(find(spot, entry, true));
          }
        });
  }

  @Override
  public void replacing(Entry entry, boolean whole) {
    notes.take(() -> note(find(recorder.shownAs(entry), entry, false)));
  }

  @Override
  public void writing(Inode node) {
    writing.add(node);
  }

  @Override
  public void wrote(Inode node, OpenFile file) {
    view.lock.shared().lock(); // So that the notes have this and any rename in their real order.
    try {
      writing.remove(node);
      notes.take(
          () -> {
            if (file.isIntact() && !node.isRemoved() && node.isInPlace()) {
              for (Entry entry : HardLinks.inPlace(node.names(), node.inode())) {
                note(find(recorder.shownAs(entry), entry, true));
              }
            }
          });
    } finally {
      view.lock.shared().unlock();
    }
  }

  @Override
  public void made(Entry entry) {
    if (entry.kind() == Kind.FILE
        && nodes.at(entry) instanceof Inode node
        && node.names().size() == 1) {
      writing(node);
      return;
    }
    notes.take(
        () -> {
          note(find(recorder.shownAs(entry), entry, true));
          if (entry.kind() == Kind.DIRECTORY) {
            note(true, view.directories.of(entry));
          }
        });
  }

  @Override
  public void moved(Spot from, Spot to) {
    Held last = recent.asMap().remove(from);
    recent.asMap().compute(to, (_, _) -> last);
    notes.take(() -> notes.add(new Moved(notes.now(), from, to, "")));
  }

  @Override
  public void removed(Spot spot) {
    recent.invalidate(spot);
    notes.take(() -> notes.add(new Held(notes.now(), spot, Fingerprint.NONE, 0, 0, true)));
  }

  /** Null if it is gone, or is being written here. */
  @Nullable Held find(Spot spot, Entry entry, boolean own) throws IOException {
    Stat stat = entry.payload().statIfExists();
    if (stat == null || (nodes.at(entry) instanceof Inode node && writing.contains(node))) {
      return null;
    }
    Fingerprint print =
        recorder.backingStore.isRemote()
            ? Fingerprint.unread(stat)
            : Fingerprint.read(recorder.geometry, entry.payload(), stat);
    return held(spot, print, notes.arrival(entry, stat), stat, own);
  }

  @Nullable Held find(Directory directory, boolean own) throws IOException {
    Stat stat = directory.place().statIfExists();
    return stat == null
        ? null
        : held(inside(directory.id()), Fingerprint.unread(stat), notes.arrival(stat), stat, own);
  }

  private Held held(Spot spot, Fingerprint print, long since, Stat stat, boolean own) {
    return new Held(notes.now(), spot, print, since, History.micros(stat.modified()), own);
  }

  private void note(boolean own, Directory... directories) {
    for (Directory directory : directories) {
      notes.take(() -> note(find(directory, own)));
    }
  }

  private void note(@Nullable Held found) throws IOException {
    if (found != null
        && !(remembered(found.at()) instanceof Held last && last.print().equals(found.print()))) {
      notes.add(found);
      recent.put(found.at(), found);
    }
  }

  /** Null also if the note has been purged since. */
  private @Nullable Held remembered(Spot spot) {
    Held last = recent.getIfPresent(spot);
    return last != null && last.time() > recorder.trimmer.settings().since() ? last : null;
  }
}
