package coffer.core.records;

import coffer.core.store.HistoryFolder;
import coffer.core.store.Storage;
import coffer.fs.History;
import coffer.journal.Body;
import coffer.journal.Chains;
import coffer.journal.Change;
import coffer.journal.Envelope;
import coffer.journal.Notary;
import coffer.journal.Segments;
import coffer.posix.Place;
import coffer.posix.Stat;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The segments that have left the journal: packs them, reads them back, and says which may go. */
public final class Archive {
  private static final long MOST_BYTES = 16 << 20;

  /** How often a checkpoint is packed with its body, as a start for a trail that has been cut. */
  private static final long BASE_EVERY = TimeUnit.DAYS.toMicros(30);

  /** How long another device has to pack its own. */
  private static final Duration GRACE = Duration.ofMinutes(15);

  private static final String BASES =
      "WHERE flags & 1 AND hash IN (SELECT hash FROM packed WHERE length > " + Envelope.SIZE + ") ";

  private final RecordIndex index;
  private final HistoryFolder folder;
  private final Storage storage;
  private final Notary notary;
  private final Segments journal;

  public Archive(RecordIndex index, HistoryFolder folder, Storage storage) {
    this.index = index;
    this.folder = folder;
    this.storage = storage;
    notary = Objects.requireNonNull(storage.format.notary());
    journal = new Segments(storage.vault.place());
  }

  /** Any thread may ask. */
  public boolean isEmpty() throws IOException {
    return folder.keptSegments().isEmpty() && Pack.allIn(folder).isEmpty();
  }

  /**
   * Packs what this device has kept of the segments that are gone. Returns whether there were any.
   */
  public boolean pack(long now) throws IOException {
    Set<String> present = new HashSet<>();
    journal.list().forEach(file -> present.add(file.name()));
    List<StoredSegment> leaving = new ArrayList<>();
    for (Place kept : folder.keptSegments()) {
      if (present.contains(kept.name())) {
        continue;
      }
      StoredSegment segment = StoredSegment.of(kept);
      IndexedSegment taken = segment == null ? null : index.segment(segment.envelope().hash());
      if (segment == null || (taken != null && isPacked(taken))) {
        kept.unlink();
      } else if (taken != null && isDue(segment, taken, now)) {
        leaving.add(segment);
      }
    }
    leaving.sort(
        Comparator.comparing((StoredSegment one) -> one.envelope().stream())
            .thenComparingLong(one -> one.envelope().sequence()));
    List<StoredSegment> batch = new ArrayList<>();
    long bytes = 0;
    long base = lastBase();
    for (StoredSegment segment : leaving) {
      IndexedSegment taken = Objects.requireNonNull(index.segment(segment.envelope().hash()));
      boolean whole =
          !taken.needsNoBody() || (segment.hasBody() && taken.time() - base > BASE_EVERY);
      if (whole && !segment.isWhole()) {
        segment.file().unlink();
        continue;
      }
      base = whole && taken.isCheckpoint() ? Math.max(base, taken.time()) : base;
      batch.add(whole ? segment : segment.withoutBody());
      bytes += batch.getLast().length();
      if (bytes > MOST_BYTES || batch.size() == Pack.MOST_SEGMENTS) {
        write(batch);
        bytes = 0;
      }
    }
    write(batch);
    return !leaving.isEmpty();
  }

  /** Those that the index has taken in and that are not among these, verified again. */
  public List<Chains.Segment> read(Set<String> present, Runnable pulse) throws IOException {
    Set<String> done = new HashSet<>(present);
    List<Chains.Segment> found = new ArrayList<>();
    for (StoredSegment segment : Relisting.run(this::stored)) {
      pulse.run();
      String hash = segment.envelope().hash();
      if (!done.contains(hash)
          && index.segment(hash) instanceof IndexedSegment taken
          && segment.isSigned(notary.roster())
          && body(segment, taken) instanceof Body body) {
        done.add(hash);
        found.add(new Chains.Segment(segment.envelope(), body));
      }
    }
    return found;
  }

  /** The last checkpoint from before a time that all these cuts have, if its body is in a pack. */
  public @Nullable IndexedSegment base(long oldest, List<Cut.ByReach> cuts) throws IOException {
    for (IndexedSegment base : index.segments(BASES + "AND time < ? ORDER BY id DESC", oldest)) {
      if (cuts.stream().allMatch(cut -> cut.has(base.stream(), base.sequence()))) {
        return base;
      }
    }
    return null;
  }

  /** The packs that hold only what a checkpoint stands for. */
  public Set<String> before(IndexedSegment base) throws IOException {
    Map<UUID, Long> covered = new HashMap<>();
    for (StoredSegment copy : packed(base)) {
      if (body(copy, base) instanceof Body body) {
        body.positions().forEach(at -> covered.put(at.stream(), at.sequence()));
      }
    }
    Set<String> needless = packs();
    for (String pack : packs()) {
      for (IndexedSegment segment :
          index.segments("WHERE hash IN (SELECT hash FROM packed WHERE pack = ?)", pack)) {
        if (segment.sequence() > covered.getOrDefault(segment.stream(), 0L)) {
          needless.remove(pack);
        }
      }
    }
    return needless;
  }

  /** Those that are whole, and hold only segments that count. */
  public Set<String> packs() throws IOException {
    return index.packs();
  }

  private List<StoredSegment> stored() throws IOException {
    List<StoredSegment> stored = new ArrayList<>();
    for (String name : Pack.allIn(folder)) {
      for (Place pack : folder.places(name)) {
        stored.addAll(Pack.read(pack));
      }
    }
    folder.keptSegments().stream()
        .map(StoredSegment::of)
        .filter(Objects::nonNull)
        .forEach(stored::add);
    return stored;
  }

  private List<StoredSegment> packed(IndexedSegment segment) throws IOException {
    List<StoredSegment> found = new ArrayList<>();
    for (String pack :
        index.tables.query(
            "SELECT pack FROM packed WHERE hash = ?", row -> row.text(0), segment.hash())) {
      for (Place place : folder.places(pack)) {
        found.addAll(Pack.read(place));
      }
    }
    found.removeIf(one -> !one.envelope().hash().equals(segment.hash()));
    return found;
  }

  /** Null if it is damaged. Only a checkpoint that stands for what is gone keeps its heads. */
  private @Nullable Body body(StoredSegment segment, IndexedSegment taken) {
    if (taken.needsNoBody() && !segment.hasBody()) {
      return new Body(List.of(), List.of(), List.of(), List.of());
    }
    List<Change> changes = new ArrayList<>();
    List<Change> heads = new ArrayList<>();
    try {
      return segment
          .read(
              journal,
              storage.format.cryptor(),
              changes::add,
              taken.isBridge() ? heads::add : _ -> {})
          .with(changes, heads);
    } catch (IOException _) {
      return null;
    }
  }

  private boolean isPacked(IndexedSegment segment) throws IOException {
    long least = segment.needsNoBody() ? Envelope.SIZE : Envelope.SIZE + 1;
    return index.tables.number(
            "SELECT count(*) FROM packed JOIN packs ON pack = name WHERE hash = ? AND length >= ?",
            segment.hash(),
            least)
        > 0;
  }

  /** One that no later checkpoint explains has been taken away, and is for an alert to tell of. */
  private boolean isDue(StoredSegment segment, IndexedSegment taken, long now) throws IOException {
    if (segment.envelope().member().equals(notary.memberId())) {
      return true;
    }
    return !index.segments("WHERE id > ? AND flags & 1 LIMIT 1", taken.id()).isEmpty()
        && isLongGone(segment.file(), now);
  }

  /** The copy is made read-only when its original is first missed, so its change time says when. */
  private static boolean isLongGone(Place kept, long now) throws IOException {
    Stat stat = kept.stat();
    if ((stat.permissions() & 0200) != 0) {
      kept.chmod(0400);
      return false;
    }
    return now - History.micros(stat.changed()) > GRACE.toNanos() / 1000;
  }

  private long lastBase() throws IOException {
    List<IndexedSegment> last = index.segments(BASES + "ORDER BY id DESC LIMIT 1");
    return last.isEmpty() ? index.begins() : last.getFirst().time();
  }

  private void write(List<StoredSegment> batch) throws IOException {
    if (!batch.isEmpty()) {
      Pack.write(folder, batch);
      for (StoredSegment segment : batch) {
        segment.file().unlink();
      }
      batch.clear();
    }
  }
}
