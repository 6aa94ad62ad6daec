package coffer.core.history;

import coffer.core.content.Step;
import coffer.core.store.Entry;
import coffer.core.store.Storage;
import coffer.fs.History;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;

/**
 * The log in which a {@link ChangeDetector} keeps what it has seen. It is apart from the history's
 * own.
 */
final class Notes {
  private static final long COARSE_MICROS = 2_000_000;

  final EventLog log;
  private final Recorder recorder;
  private volatile boolean closed;

  Notes(Recorder recorder, Storage storage) {
    this.recorder = recorder;
    log = new EventLog(recorder.store, HistoryStore.NOTES, storage);
  }

  boolean isOn() {
    return recorder.trimmer.isOn();
  }

  /** By the history's clock, so that the two logs have one order. */
  long now() {
    return recorder.log.now();
  }

  /**
   * The latest that a stored file can have come to be as it is. No program can set a change time,
   * so it is by this device's clock; but a remote store gives the writer's or the server's.
   */
  long arrival(Stat stat) {
    Timestamp changed = stat.changed();
    return Math.min(now(), History.micros(changed) + (changed.nanos() == 0 ? COARSE_MICROS : 0));
  }

  /** Renaming an entry that is stored as a folder leaves its payload as it is. */
  long arrival(Entry entry, Stat payload) throws IOException {
    return Math.max(arrival(payload), entry.isFolder() ? arrival(entry.place().stat()) : 0);
  }

  /** Runs a step that takes notes, unless the history is off. */
  void take(Step step) {
    try {
      if (isOn()) {
        step.run();
      }
      if (closed) { // The journal reads once more as the vault locks.
        log.close();
      }
    } catch (IOException _) {
      // The change itself meets the same fault, and notes that cannot be stored leave a gap.
    }
  }

  void add(Event event) throws IOException {
    if (log.add(event) && !closed) {
      recorder.upkeep.flushSoon();
    }
  }

  /** From now on, each note is stored at once. */
  void close() {
    closed = true;
    take(() -> {});
  }
}
