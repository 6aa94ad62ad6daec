package coffer.core.records;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.core.content.Buffers;
import coffer.core.store.HistoryFolder;
import coffer.journal.Envelope;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** A file of segments that have left the journal: a preamble, and then each after its length. */
public final class Pack {
  static final int MOST_SEGMENTS = 4096;

  private static final ByteBuffer PREAMBLE = US_ASCII.encode("COFFER\1\27").asReadOnlyBuffer();

  private Pack() {}

  /** Those in the vault, and those that this device has kept. */
  static Set<String> allIn(HistoryFolder folder) throws IOException {
    Set<String> names = new TreeSet<>(Sets.union(folder.inVault(), folder.kept()));
    names.removeIf(name -> !name.endsWith(HistoryFolder.PACK));
    return names;
  }

  static void write(HistoryFolder folder, List<StoredSegment> segments) throws IOException {
    folder.add(
        HistoryFolder.PACK,
        pack -> {
          pack.write(Buffers.old().put(PREAMBLE.duplicate()).flip(), 0);
          long at = PREAMBLE.limit();
          for (StoredSegment segment : segments) {
            pack.write(Buffers.old().putLong(segment.length()).flip(), at);
            try (Descriptor from = segment.file().open(Access.READ)) {
              HistoryFolder.append(from, segment.start(), segment.length(), pack, at + Long.BYTES);
            }
            at += Long.BYTES + segment.length();
          }
        });
  }

  /** Up to the first that is cut short, and without those that start with no envelope. */
  public static List<StoredSegment> read(Place place) throws IOException {
    List<StoredSegment> found = new ArrayList<>();
    try (Descriptor pack = place.open(Access.READ)) {
      long size = pack.place().stat().size();
      long at =
          pack.readAt(0, PREAMBLE.limit(), Buffers.old()).equals(PREAMBLE)
              ? PREAMBLE.limit()
              : size;
      for (int left = MOST_SEGMENTS; left > 0 && at + Long.BYTES < size; left--) {
        ByteBuffer field = pack.readAt(at, Long.BYTES, Buffers.old());
        long length = field.limit() < Long.BYTES ? 0 : field.getLong();
        at += Long.BYTES;
        if (length < Envelope.SIZE || length > size - at) {
          break;
        }
        if (StoredSegment.at(place, pack, at, length) instanceof StoredSegment segment) {
          found.add(segment);
        }
        at += length;
      }
    }
    return found;
  }
}
