package coffer.fs;

import coffer.fs.UndoSegment.Saved;
import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** What the undo log says of a mount that did not end cleanly. */
final class Crash implements Closeable {
  /** What may have happened to the file with one header. */
  static final class Suspect {
    /** The first block that may be cut off. */
    long openEnd = Long.MAX_VALUE;

    /** The newest record of each block. */
    final NavigableMap<Long, Saved> blocks = new TreeMap<>();

    boolean emptied;

    /** Whether a sync has made it durable since it was made, or last emptied. */
    boolean synced;
  }

  // Files take their times from a coarse clock, which FAT rounds to two seconds.
  private static final long SLACK_MILLIS = 2000;

  final Map<ByteBuffer, Suspect> suspects = new HashMap<>();
  final Set<Long> inodes = new HashSet<>();

  /** Inodes that were being emptied, and so may have no header left to know them by. */
  final Set<Long> emptiedInodes = new HashSet<>();

  final List<UndoSegment> segments = new ArrayList<>();
  private long start = Long.MAX_VALUE;
  private long end = Long.MIN_VALUE;

  Crash(Place log) throws IOException {
    for (String name :
        log.list().stream().filter(n -> n.matches("0[0-9a-f]{15}")).sorted().toList()) {
      UndoSegment segment = UndoSegment.open(log.resolve(name));
      segments.add(segment);
      start = Math.min(start, segment.start);
      end = Math.max(end, segment.lease());
      segment.read().forEach(this::take);
    }
  }

  boolean happened() {
    return start <= end;
  }

  /** Whether anything was done to the file since the last checkpoint. */
  boolean wasTouched(Stat stat) {
    return millis(stat.changed()) >= start - SLACK_MILLIS;
  }

  /** Whether another program has written it since, which makes it that program's version. */
  boolean wasWrittenSince(Stat stat) {
    // Copies set the time of modification, and sync clients move the other by adding attributes.
    return Math.min(millis(stat.modified()), millis(stat.changed())) > end;
  }

  /** Whether it was made since the last checkpoint, so that none of it need be durable. */
  boolean wasBorn(Place place, Stat stat) throws IOException {
    return wasTouched(stat) && birth(place) >= start - SLACK_MILLIS && !wasBornSince(place);
  }

  boolean wasBornSince(Place place) throws IOException {
    return birth(place) > end;
  }

  private static long birth(Place place) throws IOException {
    // Where the file system keeps no time of birth, this gives that of the last write.
    Path path = Path.of("/proc/self/fd/" + place.fd(), place.path());
    return Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
        .creationTime()
        .toMillis();
  }

  @Override
  public void close() throws IOException {
    for (UndoSegment segment : segments) {
      segment.close();
    }
  }

  private void take(Saved record) {
    Suspect suspect = suspects.computeIfAbsent(record.header(), _ -> new Suspect());
    inodes.add(record.inode());
    switch (record.type()) {
      case OPEN_END -> {
        suspect.openEnd = Math.min(suspect.openEnd, record.index());
        suspect.emptied = false;
      }
      case BLOCK -> suspect.blocks.put(record.index(), record);
      case EMPTIED -> {
        suspect.emptied = true;
        suspect.openEnd = 0;
        emptiedInodes.add(record.inode());
      }
      case SETTLED -> {
        Suspect settled = new Suspect();
        settled.synced = true;
        suspects.put(record.header(), settled);
        emptiedInodes.remove(record.inode());
      }
    }
  }

  private static long millis(Timestamp time) {
    return Math.clamp(time.seconds(), -(1L << 50), 1L << 50) * 1000 + time.nanos() / 1_000_000;
  }
}
