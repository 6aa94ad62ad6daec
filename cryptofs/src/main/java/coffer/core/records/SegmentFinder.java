package coffer.core.records;

import coffer.core.store.HistoryFolder;
import coffer.journal.Envelope;
import coffer.journal.Segments;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.sgx.Roster;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the signed segments that the index lacks: in the journal, in packs, and on this device. */
final class SegmentFinder {
  private static final int HASH = 64;

  private final RecordIndex index;
  private final HistoryFolder folder;
  private final Segments journal;

  // Those that were taken in, by path; and by path and size, what each pack that is not done holds.
  private final Set<String> known = new HashSet<>();
  private final Map<String, List<StoredSegment>> open = new HashMap<>();
  private final Set<Envelope> signed = new HashSet<>();

  SegmentFinder(RecordIndex index, HistoryFolder folder, Segments journal) {
    this.index = index;
    this.folder = folder;
    this.journal = journal;
  }

  /** One segment may be in several places. */
  List<StoredSegment> find(Roster roster) throws IOException {
    List<StoredSegment> found = new ArrayList<>();
    List<Place> files = new ArrayList<>(journal.list());
    files.addAll(folder.keptSegments());
    known.retainAll(files.stream().map(Place::path).collect(Collectors.toSet()));
    for (Place file : files) {
      String name = file.name();
      if (known.contains(file.path())
          || index.segment(name.substring(0, Math.min(HASH, name.length()))) != null) {
        known.add(file.path());
      } else if (StoredSegment.of(file) instanceof StoredSegment segment
          && isNew(segment)
          && isSigned(segment, roster)) {
        found.add(segment);
      }
    }
    for (String pack : Sets.difference(Pack.allIn(folder), index.packs())) {
      found.addAll(newIn(pack, roster));
    }
    signed.retainAll(found.stream().map(StoredSegment::envelope).collect(Collectors.toSet()));
    return found;
  }

  /** As of the last search. */
  boolean hasUnknown() throws IOException {
    return journal.list().stream().anyMatch(file -> !known.contains(file.path()));
  }

  void forget() {
    known.clear();
    open.clear();
  }

  /** A pack is done once it is whole, and all of it has been taken in. */
  private List<StoredSegment> newIn(String pack, Roster roster) throws IOException {
    List<StoredSegment> fresh = new ArrayList<>();
    for (Place place : folder.places(pack)) {
      try {
        String state = place.path() + ' ' + place.stat().modified() + roster.members().size();
        if (!open.containsKey(state)) {
          open.put(state, verified(pack, place, roster));
        }
        List<StoredSegment> all = Objects.requireNonNull(open.get(state));
        for (StoredSegment segment : all) {
          if (isNew(segment)) {
            fresh.add(segment);
          }
        }
        if (!all.isEmpty()
            && all.size() == Pack.read(place).size()
            && HistoryFolder.isSound(place)) {
          if (fresh.isEmpty() && index.tables.writable) {
            index.tables.transaction(
                () -> index.tables.update("REPLACE INTO packs VALUES (?)", pack));
            open.remove(state);
          }
          break;
        }
      } catch (PosixException _) {
        // It has just gone, or is closed to this user.
      }
    }
    return fresh;
  }

  private List<StoredSegment> verified(String pack, Place place, Roster roster) throws IOException {
    List<StoredSegment> sound = new ArrayList<>();
    for (StoredSegment segment : Pack.read(place)) {
      if (isSigned(segment, roster)
          && (segment.hasBody() ? segment.isWhole() : segment.envelope().checkpoint())) {
        sound.add(segment);
      }
    }
    if (!sound.isEmpty()) {
      index.tables.transaction(
          () -> {
            for (StoredSegment segment : sound) {
              index.tables.update(
                  "REPLACE INTO packed VALUES (?, ?, ?, ?)",
                  segment.envelope().hash(),
                  pack,
                  segment.start(),
                  segment.length());
            }
          });
    }
    return sound;
  }

  private boolean isNew(StoredSegment segment) throws IOException {
    return index.segment(segment.envelope().stream(), segment.envelope().sequence()) == null;
  }

  private boolean isSigned(StoredSegment segment, Roster roster) {
    if (!signed.contains(segment.envelope()) && segment.isSigned(roster)) {
      signed.add(segment.envelope());
    }
    return signed.contains(segment.envelope());
  }
}
