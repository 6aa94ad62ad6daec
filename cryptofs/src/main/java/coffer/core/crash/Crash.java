package coffer.core.crash;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.core.content.NewHeader;
import coffer.core.crash.UndoSegment.Saved;
import coffer.core.store.VersionClaim;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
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
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** What the undo log says of a mount that did not end cleanly. */
public final class Crash implements Closeable {
  /** What may have happened to the file with one header. */
  static final class Suspect {
    /** The first block that may be cut off. */
    long openEnd = Long.MAX_VALUE;

    /** The newest record of each block. */
    final NavigableMap<Long, Saved> blocks = new TreeMap<>();

    boolean emptied;
  }

  private record Lease(long start, long end) {}

  private record Emptying(ByteBuffer from, ByteBuffer to) {
    boolean mayLeave(ByteBuffer header) {
      return from.limit() == header.limit()
          && to.limit() == header.limit()
          && IntStream.range(0, header.limit())
              .allMatch(at -> header.get(at) == from.get(at) || header.get(at) == to.get(at));
    }
  }

  // Files take their times from a coarse clock, which FAT rounds to two seconds.
  private static final long SLACK_MILLIS = 2000;
  // A write can stall beyond its lease.
  private static final long LATE_MILLIS = 10_000;

  public final List<UndoSegment> segments = new ArrayList<>();
  public final List<VersionClaim> claims = new ArrayList<>();

  private final Map<Long, Suspect> suspects = new HashMap<>(); // By their headers' marks.
  private final Set<Long> settled = new HashSet<>(); // Likewise.
  private final Set<Long> inodes = new HashSet<>();
  private final ListMultimap<Long, Emptying> emptyings = ArrayListMultimap.create(); // By inode.
  private final Map<Long, Long> formerIds = new HashMap<>();
  private final Set<Long> doubted = new HashSet<>();
  private final List<Lease> leases = new ArrayList<>();
  private long start = Long.MAX_VALUE;
  private boolean overwrote;

  public Crash(Place log) throws IOException {
    try {
      for (String name : log.list().stream().filter(UndoSegment::isName).sorted().toList()) {
        UndoSegment segment = UndoSegment.open(log.resolve(name));
        segments.add(segment);
        add(new Lease(segment.start, segment.lease()));
        for (Saved record : segment.read()) {
          take(record);
        }
      }
      if (SpareLease.beside(log).taken() instanceof Stat spare) {
        add(new Lease(millis(spare.accessed()), millis(spare.modified())));
      }
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  public boolean happened() {
    return start != Long.MAX_VALUE;
  }

  /** Whether it is worth opening. One that another program wrote later is that one's version. */
  boolean mayHaveTorn(Stat stat) {
    return (wasTouched(stat) || wasChanging(stat))
        && (written(stat) < start || wasWriting(written(stat), LATE_MILLIS));
  }

  /**
   * The same where a power cut can take both its time and its inode number. On a FUSE store,
   * opening every file would download the vault.
   */
  boolean mayHaveTornUnseen(Stat stat) {
    return overwrote && written(stat) < start && !stat.isOnFuseStore();
  }

  /** Whether anything was done to the file since the last checkpoint. */
  public boolean wasTouched(Stat stat) {
    return millis(stat.changed()) >= start - SLACK_MILLIS;
  }

  /** The same for what is at a place, if anything is. */
  public boolean wasTouched(Place place) throws IOException {
    return place.statIfExists() instanceof Stat stat && wasTouched(stat);
  }

  /** Whether the log names this stored header: this device made or changed such a file. */
  public boolean names(ByteBuffer header) {
    return suspect(header) != null
        || (header.limit() >= Long.BYTES && settled.contains(NewHeader.mark(header)));
  }

  /** Whether it is dated before it was made, as sync clients date what they bring. */
  public boolean wasCopied(Place place) throws IOException {
    return millis(place.stat().modified()) + SLACK_MILLIS < birth(place);
  }

  /** For a file that mending is about to write. */
  void claim(Stat stat) {
    inodes.add(stat.lastingInode());
  }

  /** The id that a sealed file had before this device emptied it or sealed it anew, if it did. */
  public @Nullable Long formerIdOf(long id) {
    return formerIds.get(id);
  }

  /**
   * For a file that mending has emptied, and which had the first of these headers, or a torn one.
   * Another file may have had its inode number before.
   */
  void emptied(Stat stat, ByteBuffer before, boolean blank, ByteBuffer after) {
    List<Emptying> begun =
        emptyings.get(stat.lastingInode()).stream()
            .filter(emptying -> blank || emptying.mayLeave(before))
            .toList();
    succeed(begun.isEmpty() ? before : begun.getLast().from, after);
  }

  /** For a file that may be a new one, with the inode number of the one that was being emptied. */
  void doubtFormerId(ByteBuffer header) {
    doubted.add(header.getLong(Geometry.FILE_ID));
  }

  /** Whether the file with this id is known to be the one that had its {@link #formerIdOf}. */
  public boolean isSureOfFormerId(long id) {
    return !doubted.contains(id);
  }

  /** Whether the log names its inode. */
  public boolean wasChanging(Stat stat) {
    return inodes.contains(stat.lastingInode());
  }

  /** Whether it was made or written after the crash, or between two. */
  public boolean isLater(Place place, Stat stat) throws IOException {
    return LongStream.of(birth(place), written(stat))
        .anyMatch(time -> time >= start && !wasWriting(time, 0));
  }

  /** Null unless this device made or changed a file with this stored header. */
  @Nullable Suspect suspect(ByteBuffer header) {
    return header.limit() < Long.BYTES ? null : suspects.get(NewHeader.mark(header));
  }

  /** Whether this is what may be left of the header of a file that was being emptied. */
  boolean wasEmptying(Stat stat, ByteBuffer header, boolean blank) {
    return emptyings.get(stat.lastingInode()).stream()
        .anyMatch(
            emptying ->
                blank
                    || (emptying.mayLeave(header)
                        && !header.equals(emptying.from)
                        && !header.equals(emptying.to)));
  }

  /** Whether it was made since the last checkpoint, by whichever program. */
  public boolean wasBorn(Place place) throws IOException {
    return wasWriting(birth(place), 0);
  }

  @Override
  public void close() throws IOException {
    for (UndoSegment segment : segments) {
      segment.close();
    }
  }

  /** Where the file system keeps no time of birth, this gives that of the last write. */
  private static long birth(Place place) throws IOException {
    try (Descriptor folder = place.pinFolder()) {
      Path path = folder.procPath().resolve(place.name());
      return Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
          .creationTime()
          .toMillis();
    }
  }

  /** Copies set the time of modification, and sync clients move the other by adding attributes. */
  private static long written(Stat stat) {
    return Math.min(millis(stat.modified()), millis(stat.changed()));
  }

  private boolean wasWriting(long time, long late) {
    return leases.stream()
        .anyMatch(lease -> time + SLACK_MILLIS >= lease.start && time - late <= lease.end);
  }

  private void add(Lease lease) {
    leases.add(lease);
    start = Math.min(start, lease.start);
  }

  private void take(Saved record) throws IOException {
    switch (record.type()) {
      case NEW_HEADERS -> {
        for (ByteBuffer marks = record.read(Buffers.stored()); marks.hasRemaining(); ) {
          suspects.computeIfAbsent(marks.getLong(), _ -> new Suspect()).openEnd = 0;
        }
      }
      case OPEN_END -> {
        if (record.header().limit() == 0) {
          takeClaim(record.index(), record.read(Buffers.stored()));
        }
        Suspect suspect = suspectOf(record);
        suspect.openEnd = Math.min(suspect.openEnd, record.index());
        suspect.emptied = false;
      }
      case BLOCK -> {
        suspectOf(record).blocks.put(record.index(), record);
        overwrote = true;
      }
      case EMPTIED -> {
        ByteBuffer next = ByteBuffer.allocate(record.size()).put(record.read(Buffers.stored()));
        emptyings.put(record.inode(), new Emptying(record.header(), next.flip()));
        succeed(record.header(), next);
        suspects.computeIfAbsent(NewHeader.mark(next), _ -> new Suspect()).openEnd = 0;
        suspectOf(record).emptied = true;
        suspectOf(record).openEnd = 0;
      }
      case SETTLED -> {
        suspects.remove(NewHeader.mark(record.header()));
        settled.add(NewHeader.mark(record.header()));
        emptyings.removeAll(record.inode());
      }
    }
  }

  private void takeClaim(long kind, ByteBuffer bytes) {
    if (kind == Claims.SUCCESSOR && Claims.decodeSuccessor(bytes) instanceof Claims.Successor one) {
      formerIds.put(one.id(), one.formerId());
    } else if (kind == Claims.VERSION && Claims.decode(bytes) instanceof VersionClaim claim) {
      claims.add(claim);
    }
  }

  private void succeed(ByteBuffer former, ByteBuffer header) {
    if (Math.min(former.limit(), header.limit()) >= Geometry.FILE_ID + Long.BYTES) {
      formerIds.put(header.getLong(Geometry.FILE_ID), former.getLong(Geometry.FILE_ID));
    }
  }

  private Suspect suspectOf(Saved record) {
    inodes.add(record.inode());
    return record.header().limit() < Long.BYTES
        ? new Suspect()
        : suspects.computeIfAbsent(NewHeader.mark(record.header()), _ -> new Suspect());
  }

  private static long millis(Timestamp time) {
    return Math.clamp(time.seconds(), -(1L << 50), 1L << 50) * 1000 + time.nanos() / 1_000_000;
  }
}
