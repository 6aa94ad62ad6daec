package coffer.core.integrity;

import coffer.core.nodes.Inode;
import coffer.core.store.Entry;
import coffer.journal.Attributes;
import coffer.journal.Change.Action;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Records what has been written to open files, under each of their names. */
final class OpenVersions {
  private final Journal journal;
  private final Comparison comparison;
  private final StoredTimes times;
  private final RecordedAttributes attributes;
  private final Set<ExpectedBlocks> dirty = ConcurrentHashMap.newKeySet();

  OpenVersions(
      Journal journal, Comparison comparison, StoredTimes times, RecordedAttributes attributes) {
    this.journal = journal;
    this.comparison = comparison;
    this.times = times;
    this.attributes = attributes;
  }

  void changed(ExpectedBlocks expected) {
    dirty.add(expected);
  }

  void recordAll() {
    dirty.forEach(this::record);
  }

  void record(ExpectedBlocks expected) {
    record(expected, null);
  }

  /**
   * One of an open file's names has just been moved, or with null removed. Returns the version that
   * it was last recorded with.
   */
  @Nullable Version follow(
      @Nullable ExpectedBlocks expected, Entry from, @Nullable Entry to, @Nullable Version was) {
    if (expected == null) {
      return was;
    }
    synchronized (expected) {
      record(expected, from);
      List<Entry> names = expected.names();
      names.replaceAll(name -> to != null && isSame(name, from) ? to : name);
      names.removeIf(name -> to == null && isSame(name, from));
      name(expected, names);
      return expected.from;
    }
  }

  /** Returns the version that an open file has, once that is recorded under the names it has. */
  @Nullable Version add(ExpectedBlocks expected, Entry link) {
    synchronized (expected) {
      record(expected);
      List<Entry> others = new ArrayList<>(expected.others);
      others.add(link);
      expected.others = others;
      return expected.from;
    }
  }

  void named(Inode node) {
    if (ExpectedBlocks.of(node) instanceof ExpectedBlocks expected) {
      synchronized (expected) {
        if (expected.entry != null && !node.isRemoved()) {
          name(expected, node.names());
        }
      }
    }
  }

  private void name(ExpectedBlocks expected, List<Entry> names) {
    expected.entry = names.isEmpty() ? null : names.getFirst();
    expected.key = names.isEmpty() ? null : comparison.keyOf(names.getFirst());
    expected.others = names.size() < 2 ? List.of() : names.subList(1, names.size());
  }

  /** {@code leaving} is a name that it had until a moment ago. */
  private void record(ExpectedBlocks expected, @Nullable Entry leaving) {
    synchronized (expected) {
      if (!expected.dirty) {
        return;
      }
      expected.dirty = false;
      dirty.remove(expected);
      if (expected.key() instanceof Key key && expected.entry instanceof Entry entry) {
        Version version = expected.version();
        Stat stored = statOf(expected);
        Attributes told = attributes.ofWrite(expected, key, stored);
        record(expected.action, entry, key, expected.from, version, told);
        for (Entry other : expected.others) {
          if (comparison.keyOf(other) instanceof Key also
              && ((leaving != null && isSame(other, leaving)) || isStill(other, stored))) {
            record(Action.WRITE, other, also, expected.from, version, told);
          }
        }
        expected.from = version;
        expected.action = Action.WRITE;
        expected.attributes = Attributes.NONE;
      }
    }
  }

  private void record(
      Action action, Entry entry, Key key, @Nullable Version from, Version to, Attributes told) {
    comparison.recording(entry, () -> journal.record(action, key, from, to, null, told));
    times.changed(entry, key, to);
  }

  private static @Nullable Stat statOf(ExpectedBlocks expected) {
    try {
      return expected.backing.place().stat();
    } catch (PosixException _) {
      return null;
    }
  }

  /** Sync may have put another file under that name. */
  private static boolean isStill(Entry name, @Nullable Stat file) {
    try {
      return file != null
          && name.payload().statIfExists() instanceof Stat stat
          && stat.inode() == file.inode();
    } catch (PosixException _) {
      return false;
    }
  }

  private static boolean isSame(Entry one, Entry other) {
    return one.payload().equals(other.payload());
  }
}
