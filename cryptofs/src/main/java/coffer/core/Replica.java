package coffer.core;

import coffer.core.content.Operation;
import coffer.core.history.Recorder;
import coffer.core.integrity.JournalObserver;
import coffer.core.integrity.StoredRecords;
import coffer.core.nodes.FileTree;
import coffer.core.shared.SharedStore;
import coffer.core.store.CrashSafety;
import coffer.fs.CryptoFileSystem;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** All that sync needs of a vault that is unlocked for writing. It goes by stored paths alone. */
public final class Replica {
  private static final Pattern UNMARKED = Pattern.compile("[\\w=/.-]*");

  private final FileTree tree;
  private final CrashSafety safety;
  private final Recorder recorder;
  private final @Nullable StoredRecords records;
  private final AtomicBoolean changed = new AtomicBoolean(true);

  /** {@code saved} is told, on any thread, each time that changes have become durable. */
  public Replica(CryptoFileSystem fs, Runnable saved) {
    Engine engine = (Engine) fs;
    setLinked(fs, true);
    tree = engine.tree;
    safety = tree.storage.crashSafety;
    records =
        engine.observer == null
            ? null
            : new StoredRecords(tree.storage, tree.view, engine.observer);
    recorder = engine.recorder;
    recorder.onTouch =
        entry -> {
          if (engine.observer != null) {
            engine.observer.journal.touched(entry.directory().id());
          } else {
            changed.set(true);
          }
          saved.run();
        };

    safety.afterChanges(
        () -> {
          changed.set(true);
          saved.run();
        });
  }

  /** Whether built-in sync is what carries the vault. */
  public static void setLinked(CryptoFileSystem fs, boolean linked) {
    if (((Engine) fs).observer instanceof JournalObserver observer) {
      observer.syncedByContents = linked;
    }
  }

  public static boolean isWritable(CryptoFileSystem fs) {
    return !((Engine) fs).tree.readOnly;
  }

  /** Null unless the vault has a journal. */
  public @Nullable StoredRecords records() {
    return records;
  }

  /** Makes all changes durable, and records them. */
  public void flush() throws IOException {
    safety.checkpoint();
  }

  /** Puts into {@code history/} what the recorded changes have replaced, and drops what is due. */
  public void settleHistory() {
    recorder.settle();
  }

  /** Whether a file of {@code history/} is no longer wanted there. */
  public boolean isDroppedFromHistory(String name) {
    return recorder.shared != null && recorder.shared.isDropped(name);
  }

  /** Those of these that no device can have dropped by the rule. */
  public Set<String> neededInHistory(Set<String> names) throws IOException {
    return recorder.shared instanceof SharedStore shared && !names.isEmpty()
        ? recorder.withShared(() -> shared.needed(names, recorder.now()))
        : Set.of();
  }

  public boolean hasMoreToRecord() {
    return isWriting() || (records != null && records.journal.hasDerivedAttributes());
  }

  /** Whether programs have made changes that {@link #flush} would record. */
  public boolean isWriting() {
    return safety.isChanging();
  }

  /**
   * The folders under {@code d/} that may have changed since they were last forgotten; null if any
   * may have. Any thread may ask without forgetting.
   */
  public @Nullable Set<String> changedFolders(boolean forget) {
    boolean untold = safety.hasUntoldChanges(); // First, since telling them sets the other.
    boolean any = forget ? changed.getAndSet(false) : changed.get();
    if (records != null) {
      return records.changedFolders(forget);
    }
    return any || untold ? null : Set.of();
  }

  /** Runs while no program makes, moves or removes a name. */
  public <T> T withNamesHeld(Operation<T> work) throws IOException {
    return tree.view.lock.exclusively(work);
  }

  /** Runs while no program writes. The work must take no lock of the file system's. */
  public <T> T withWritesHeld(Operation<T> work) throws IOException {
    return safety.paused(work);
  }

  /** Stored files have been put in place or removed, at these paths or some of them. */
  public void refresh(Iterable<String> paths) {
    tree.storage.folders.forget();
    // No record need tell of a conflict copy, and nobody may list its folder.
    if (Iterables.any(paths, path -> !UNMARKED.matcher(path).matches())) {
      tree.view.links.startSurvey();
    }
  }
}
