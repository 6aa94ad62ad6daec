package coffer.journal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.journal.Streams.Written;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import java.io.IOException;
import java.nio.BufferOverflowException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.zip.CRC32C;

/**
 * What this device has confirmed, kept where the provider cannot roll it back. It is a series of
 * batches, each of which replaces parts of the state before; losing some only loses knowledge.
 */
final class LedgerFile {
  /** Entries and retired marks as they were at one moment. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
  record Snapshot(
      boolean whole, List<Key> keys, List<List<Head>> heads, long[] retired, byte[] tables) {
    Snapshot(boolean whole, List<Key> keys, List<List<Head>> heads, long[] retired) {
      this(whole, keys, heads, retired, new byte[0]);
    }

    boolean isEmpty() {
      return keys.isEmpty() && retired.length == 0 && tables.length == 0;
    }
  }

  private static final byte[] PREAMBLE = "COFFER\1\25".getBytes(US_ASCII);
  private static final int ENTRY = 1;
  private static final int RETIRED = 2;
  private static final int STREAM = 3;
  private static final int DEVICE = 4;
  private static final int DEVICE_COUNT = 5;
  private static final int FORMER_ENTRY = 6;
  private static final int FORMER_SIZE = 7;
  private static final int SHIFT = 8;
  private static final int SLACK = 256 << 10;
  private static final String NAME = "ledger";
  private static final ThreadLocal<ByteBuffer> PIECE =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(64 << 10));

  private final Path path;
  private volatile long end;
  private volatile long firstBatch;
  private volatile boolean full;

  LedgerFile(Path folder) {
    path = folder.resolve(NAME);
  }

  void load(Ledger ledger, Streams streams) throws IOException {
    ByteBuffer all;
    try {
      all = ByteBuffer.wrap(Files.readAllBytes(path));
    } catch (NoSuchFileException _) {
      return;
    }
    if (all.limit() < PREAMBLE.length
        || !all.slice(0, PREAMBLE.length).equals(ByteBuffer.wrap(PREAMBLE))) {
      return;
    }
    try {
      for (all.position(PREAMBLE.length); all.hasRemaining(); end = all.position()) {
        int length = all.getInt();
        int checksum = all.getInt();
        if (length <= 0 || checksum != checksum(all.slice(all.position(), length))) {
          break;
        }
        read(new Decoder(all.slice(all.position(), length)), ledger, streams);
        all.position(all.position() + length);
        firstBatch = Math.max(firstBatch, length);
      }
    } catch (BufferUnderflowException | IndexOutOfBoundsException | IllegalArgumentException _) {
      // A torn batch, which the next takes the place of.
    }
    ledger.unsavedKeys.clear();
  }

  /** Quick, since nothing may change meanwhile. Takes all of it if the file has grown too long. */
  Snapshot snapshot(Ledger ledger) {
    boolean whole =
        full || end > Math.min(2 * firstBatch + SLACK, (firstBatch + Limits.current.ledger()) / 2);
    List<Key> keys = new ArrayList<>(whole ? List.of() : ledger.unsavedKeys);
    for (String id : whole ? ledger.directoryIds() : List.<String>of()) {
      ledger.entries(id).keySet().forEach(name -> keys.add(new Key(id, name)));
    }
    Collection<Long> marks = whole ? ledger.retired.keySet() : ledger.unsavedMarks;
    long[] retired = new long[2 * marks.size()];
    int at = 0;
    for (Long mark : marks) {
      retired[at++] = mark;
      retired[at++] = ledger.retired.getOrDefault(mark, 0);
    }
    ledger.unsavedKeys.clear();
    ledger.unsavedMarks.clear();
    return new Snapshot(
        whole,
        keys,
        keys.stream().map(ledger::heads).toList(),
        retired,
        encodeTables(ledger, whole));
  }

  private static byte[] encodeTables(Ledger ledger, boolean whole) {
    Encoder out = new Encoder();
    ledger.formerEntries.save(
        whole,
        (id, key) ->
            out.field(
                FORMER_ENTRY,
                () -> {
                  out.text(id);
                  out.key(key);
                }));
    ledger.formerSizes.rows.save(
        whole,
        (id, row) ->
            out.field(
                FORMER_SIZE,
                () -> {
                  out.u64(id);
                  out.u64(row.seconds());
                  out.u64(row.version());
                }));
    return out.toArray();
  }

  /** For a snapshot that could not be saved. */
  static void giveBack(Snapshot snapshot, Ledger ledger) {
    ledger.unsavedKeys.addAll(snapshot.keys);
    if (snapshot.tables.length > 0) {
      ledger.formerEntries.markUnsaved();
      ledger.formerSizes.rows.markUnsaved();
    }
    for (int at = 0; at < snapshot.retired.length; at += 2) {
      ledger.unsavedMarks.add(snapshot.retired[at]);
    }
  }

  static byte[] encode(Streams streams, Collection<Position> positions, List<Written> written) {
    Encoder out = new Encoder();
    for (Position position : positions) {
      out.field(
          STREAM,
          () -> {
            out.position(position);
            out.flag(streams.own.contains(position.stream()));
            out.flag(streams.frontier.contains(position.stream()));
          });
    }
    out.field(DEVICE_COUNT, () -> out.u64(streams.devices));
    out.field(
        DEVICE,
        () -> {
          out.flag(streams.company);
          for (Written segment : written) {
            out.stream(segment.stream());
            out.u64(segment.sequence());
            out.u64(segment.size());
            out.flag(segment.checkpoint());
            out.flag(segment.covered());
          }
        });
    return out.toArray();
  }

  /** Durable when it returns. {@code streams} is from {@link #encode}. */
  void save(Snapshot snapshot, byte[] streams) throws IOException {
    boolean anew = snapshot.whole || end == 0;
    byte[] entries =
        encodeWithin(snapshot, (anew ? 0 : end) + snapshot.tables.length + streams.length);
    int length = entries.length + snapshot.tables.length + streams.length;
    ByteBuffer batch = ByteBuffer.allocate(PREAMBLE.length + 2 * Integer.BYTES + length);
    batch.put(anew ? PREAMBLE : new byte[0]).putInt(length).putInt(0);
    int start = batch.position();
    batch.put(entries).put(snapshot.tables).put(streams).flip();
    batch.putInt(start - Integer.BYTES, checksum(batch.slice(start, length)));
    Path folder = Objects.requireNonNull(path.getParent());
    try (Descriptor opened =
        Descriptor.openDirectory(folder).locatedIn("this device's data folder, at " + folder)) {
      Place ledger = opened.place().resolve(NAME);
      if (anew) {
        Place next = opened.place().resolve(NAME + ".new");
        write(next, 0, batch);
        next.renameOver(ledger);
        firstBatch = length;
        end = batch.limit();
        opened.sync(false);
      } else {
        long at = end;
        write(ledger, at, batch);
        end = at + batch.limit();
      }
    }
  }

  /** Makes the file end with these bytes, durably. */
  private static void write(Place place, long start, ByteBuffer bytes) throws IOException {
    try (Descriptor file =
        place.statIfExists() == null ? place.create(0600) : place.open(Place.Access.READ_WRITE)) {
      file.truncate(start);
      ByteBuffer piece = PIECE.get();
      for (int at = 0; at < bytes.limit(); at += piece.limit()) {
        piece.clear().put(bytes.slice(at, Math.min(bytes.limit() - at, piece.capacity())));
        file.write(piece.flip(), start + at);
      }
      file.sync(true);
    }
  }

  /** The file is read whole, so one that has outgrown an array could never be loaded. */
  private byte[] encodeWithin(Snapshot snapshot, long taken) throws IOException {
    try {
      byte[] entries = encode(snapshot);
      if (taken + entries.length + PREAMBLE.length + 2 * Integer.BYTES <= Limits.current.ledger()) {
        full = false;
        return entries;
      }
    } catch (BufferOverflowException _) {
      // Larger still.
    }
    full = true; // Written anew, it may fit.
    throw new IOException(
        "the vault has too many files for this device's ledger. Move some to another vault.");
  }

  private static byte[] encode(Snapshot snapshot) {
    Encoder out = new Encoder();
    for (int i = 0; i < snapshot.keys.size(); i++) {
      Key key = snapshot.keys.get(i);
      List<Head> heads = snapshot.heads.get(i);
      out.field(ENTRY, () -> write(key, heads, out));
      for (Head head : heads) {
        if (head.change().shift() instanceof ShiftedTime shift) {
          out.field(
              SHIFT,
              () -> {
                out.key(key);
                out.dot(head.change().dot());
                out.shift(shift);
              });
        }
      }
    }
    out.field(
        RETIRED,
        () -> {
          for (long value : snapshot.retired) {
            out.u64(value);
          }
        });
    return out.toArray();
  }

  private static void write(Key key, List<Head> heads, Encoder out) {
    out.flag(heads.isEmpty());
    if (heads.isEmpty()) {
      out.key(key);
    }
    for (Head head : heads) {
      out.change(head.change());
      out.flag(head.confirmed());
      out.u64(head.heard());
      out.u64(head.veto());
      out.flag(head.contested());
      out.u32(head.earlier().size());
      head.earlier().forEach(out::version);
    }
  }

  private static void read(Decoder batch, Ledger ledger, Streams streams) {
    while (batch.hasMore()) {
      int tag = batch.u16();
      Decoder in = batch.part();
      switch (tag) {
        case ENTRY -> readEntry(in, ledger);
        case RETIRED -> {
          while (in.hasMore()) {
            ledger.retire(in.u64(), (int) in.u64());
          }
        }
        case STREAM -> {
          Position position = in.position();
          UUID stream = position.stream();
          streams.positions.put(stream, position);
          if (in.flag()) {
            streams.own.add(stream);
          }
          var _ = in.flag() ? streams.frontier.add(stream) : streams.frontier.remove(stream);
        }
        case DEVICE -> {
          streams.company = in.flag();
          streams.written.clear();
          while (in.hasMore()) {
            streams.written.add(new Written(in.stream(), in.u64(), in.u64(), in.flag(), in.flag()));
          }
        }
        case DEVICE_COUNT -> streams.devices = in.u64();
        case FORMER_ENTRY -> ledger.formerEntries.load(in.text(), in.key());
        case FORMER_SIZE ->
            ledger.formerSizes.rows.load(in.u64(), new FormerSizes.Row(in.u64(), (int) in.u64()));
        case SHIFT -> ledger.shift(in.key(), in.dot(), in.shift());
        default -> {}
      }
    }
  }

  private static void readEntry(Decoder in, Ledger ledger) {
    if (in.flag()) {
      ledger.put(in.key(), List.of());
      return;
    }
    List<Head> heads = new ArrayList<>(1);
    do {
      Change change = in.change();
      boolean confirmed = in.flag();
      long heard = in.u64();
      long veto = in.u64();
      boolean contested = in.flag();
      List<Version> earlier = new ArrayList<>();
      for (int left = in.count(1); left > 0; left--) {
        if (!(in.version() instanceof Version version)) {
          throw new IllegalArgumentException();
        }
        earlier.add(version);
      }
      heads.add(new Head(change, confirmed, heard, List.copyOf(earlier), veto, contested));
    } while (in.hasMore());
    ledger.put(heads.getFirst().change().key(), heads);
  }

  private static int checksum(ByteBuffer bytes) {
    CRC32C crc = new CRC32C();
    crc.update(bytes);
    return (int) crc.getValue();
  }
}
