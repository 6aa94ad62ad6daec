package coffer.core.integrity;

import coffer.core.nodes.Inode;
import coffer.core.nodes.NodeTable;
import coffer.core.nodes.TreeObserver.Sequel;
import coffer.core.store.Entry;
import coffer.journal.Attributes;
import coffer.journal.Change.Action;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.ShiftedTime;
import coffer.journal.Verdict;
import coffer.journal.Version;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Records the removing, renaming and linking of entries: it looks before, and records after. */
final class NameRecords {
  /** An entry that is about to get another name. */
  private final class Move {
    private final Entry from;
    private final Entry to;
    private final @Nullable Key source;
    private final @Nullable ExpectedBlocks expected;
    private final boolean spare;
    private final @Nullable ShiftedTime shift;
    private final Attributes assumed;
    private @Nullable Version version;

    Move(Entry from, Entry to) throws IOException {
      this.from = from;
      this.to = new Entry(to.directory(), to.name(), from.kind(), to.place());
      expected = expectedAt(from);
      version = versions.identify(from);
      source = versions.sourceOf(from, version);
      boolean doubted = from.isMarked() ? journal.hasReaders() : !journal.isAlone();
      if (expected == null && source != null && doubted) {
        // A new name must not make a stale version current.
        versions.policy().admit(from, source, versions.scanIfPossible(from));
      }
      if (!journal.isAlone() && !isKnownForOurs()) {
        versions.storage().crashSafety.claim(from.payload());
      }
      spare = versions.isSpare(from);
      shift = times.shiftOf(from);
      assumed = expected == null ? attributes.assumed(from, version) : Attributes.NONE;
    }

    /** Whether {@link OwnWork} would know the move for this device's, by the log or a record. */
    private boolean isKnownForOurs() {
      return (expected != null && expected.written)
          || (source != null
              && version != null
              && !from.isMarked()
              && journal.judge(source, version) == Verdict.CURRENT);
    }

    /** {@code now} is where it is, which for a conflict copy only the caller knows. */
    void follow(Entry now) {
      version = open.follow(expected, from, now, version);
    }

    void leave() {
      if (source != null && version != null && !spare) {
        Key left = source;
        versions
            .comparison()
            .recording(
                from, () -> journal.record(Action.RENAME_FROM, left, version, null, keyOf(to)));
      }
    }

    void arrive(Action action, @Nullable Version replaced, Attributes told) {
      if (keyOf(to) instanceof Key target && (version != null || replaced != null)) {
        Key other = action == Action.CREATE ? null : source;
        journal.record(
            version == null ? Action.DELETE : action, target, replaced, version, other, told);
        if (version != null && !assumed.isEmpty()) {
          attributes.fillIn(to, target, version, assumed);
        }
        if (version != null && shift != null) {
          journal.shift(target, version, shift);
        }
        times.changed(to, target, version);
      }
    }
  }

  private final NodeTable nodes;
  private final Journal journal;
  private final ReplacedVersions versions;
  private final StoredTimes times;
  private final OpenVersions open;
  private final RecordedAttributes attributes;

  NameRecords(
      NodeTable nodes,
      ReplacedVersions versions,
      StoredTimes times,
      OpenVersions open,
      RecordedAttributes attributes) {
    this.nodes = nodes;
    this.journal = versions.journal();
    this.versions = versions;
    this.times = times;
    this.open = open;
    this.attributes = attributes;
  }

  Sequel removing(Entry entry) {
    Key key = keyOf(entry);
    ExpectedBlocks expected = expectedAt(entry);
    Version from = versions.isSpare(entry) ? null : versions.identify(entry);
    versions.leaving(entry, from);
    return () -> {
      Version last = open.follow(expected, entry, null, from);
      if (key != null && last != null) {
        versions
            .comparison()
            .recording(entry, () -> journal.record(Action.DELETE, key, last, null, null));
      }
    };
  }

  Sequel moving(Entry from, Entry to, boolean replaces) throws IOException {
    Move move = new Move(from, to);
    ExpectedBlocks displaced = replaces ? expectedAt(to) : null;
    Version replaced = replaces ? versions.identify(to) : versions.inTheWay(to);
    versions.leaving(from, move.spare ? null : move.version);
    versions.leaving(to, replaces ? replaced : null);
    Inode moved = nodes.at(from);
    if (moved != null && replaced != null) {
      attributes.replaces(moved, attributes.of(to, replaced));
    }
    return () -> {
      Version old = open.follow(displaced, to, null, replaced);
      move.follow(to.kind() == from.kind() ? to : move.to);
      move.leave();
      move.arrive(Action.RENAME_TO, old, Attributes.NONE);
    };
  }

  /** To other devices, and to the first release, it is a new file with the same bytes. */
  Sequel linking(Entry source, Entry link) throws IOException {
    Move move = new Move(source, link);
    Version replaced = versions.inTheWay(link);
    return () -> {
      move.version = move.expected == null ? move.version : open.add(move.expected, link);
      Attributes told =
          move.version == null ? Attributes.NONE : attributes.of(source, move.version);
      move.arrive(Action.CREATE, replaced, told);
    };
  }

  Sequel exchanging(Entry one, Entry to, Entry other, Entry back) throws IOException {
    Move first = new Move(one, to);
    Move second = new Move(other, back);
    versions.leaving(one, first.version);
    versions.leaving(other, second.version);
    return () -> {
      first.follow(to);
      second.follow(back);
      first.leave();
      second.leave();
      first.arrive(Action.RENAME_TO, null, Attributes.NONE);
      second.arrive(Action.RENAME_TO, null, Attributes.NONE);
    };
  }

  @Nullable ExpectedBlocks expectedAt(Entry entry) {
    ExpectedBlocks expected = ExpectedBlocks.of(nodes.at(entry));
    return expected != null && expected.key() != null ? expected : null;
  }

  private @Nullable Key keyOf(Entry entry) {
    return versions.comparison().keyOf(entry);
  }
}
