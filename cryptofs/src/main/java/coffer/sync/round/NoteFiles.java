package coffer.sync.round;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.posix.Descriptor;
import coffer.sync.local.Layout;
import coffer.sync.local.WorkFolder;
import coffer.sync.remote.Remote;
import coffer.sync.remote.Remote.Item;
import com.google.common.io.ByteStreams;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the notes in the remote's {@code sync/}. docs/sync-protocol.md has the bytes.
 */
final class NoteFiles {
  static final String FOLDER = "sync";

  private static final Pattern NAME =
      Pattern.compile("sync/([0-9a-f]{16})-(\\d{1,15})\\.(log|end)");
  private static final Pattern LINE =
      Pattern.compile("([0-7]\\p{XDigit}{15}) (\\d{1,18}) ([0-7]\\p{XDigit}{15}) (.+)");
  private static final String WANTED = "? ";
  private static final int MAX_BYTES = 16 << 20;
  private static final int MAX_LINES = 500_000;
  private static final int MAX_DEVICES = 1000;
  private static final int KEPT = 40;
  private static final int TOO_MANY = 240;
  private static final Duration EXPIRY = Duration.ofDays(30);

  /** A note that is gone before this has been lost. */
  private static final Duration YOUNG = Duration.ofDays(25);

  /** One computer's files. */
  private static final class Listed {
    final NavigableMap<Long, Item> notes = new TreeMap<>();
    final NavigableMap<Long, Item> ends = new TreeMap<>();

    long last() {
      return notes.isEmpty() ? 0 : notes.lastKey();
    }
  }

  private final LocalSide side;
  private final Remote remote;
  private final Notes notes;
  private final Memory memory;
  private Map<String, Listed> listed = Map.of();
  // Lines that have been read, and are not yet dealt with.
  private long taken;

  NoteFiles(LocalSide side, Remote remote, Notes notes) {
    this.side = side;
    this.remote = remote;
    this.notes = notes;
    this.memory = side.memory;
  }

  String temporaryFolder() {
    return FOLDER + '/' + memory.device + ".tmp";
  }

  /** Takes a listing, and returns the notes to download before {@link #read}. */
  List<String> unread(List<Item> items) throws IOException {
    listed = new TreeMap<>();
    for (Item item : items) {
      Matcher name = NAME.matcher(item.path());
      if (name.matches() && !item.isFolder() && listed.size() < MAX_DEVICES) {
        Listed files = listed.computeIfAbsent(name.group(1), _ -> new Listed());
        (name.group(3).equals("log") ? files.notes : files.ends)
            .put(Long.valueOf(name.group(2)), item);
      }
    }
    noticeLosses();
    List<String> paths = new ArrayList<>();
    listed.forEach(
        (device, files) -> {
          for (Item note :
              device.equals(memory.device) ? List.<Item>of() : unread(device, files).values()) {
            if (note.size() <= MAX_BYTES) {
              paths.add(note.path());
            }
          }
        });
    for (String path : paths) {
      side.work.makeRoom(path);
    }
    return paths;
  }

  /**
   * Takes in what has been downloaded.
   *
   * @param withRecords whether the segments were listed too, without which no upload counts as over
   */
  void read(boolean withRecords) throws IOException {
    taken = notes.count();
    for (var of : listed.entrySet()) {
      if (!of.getKey().equals(memory.device)) {
        read(of.getKey(), of.getValue(), withRecords);
      }
    }
  }

  /** All three steps, for the notes alone. */
  void poll() throws IOException {
    List<Item> items = new ArrayList<>();
    remote.list(List.of(FOLDER), items::add);
    remote.download(unread(items), side.path.resolve(WorkFolder.INBOX));
    side.together(() -> read(false));
  }

  /** Returns the note's number once it is on the remote. */
  long write(Collection<Notes.Line> lines, Collection<String> wanted) throws IOException {
    long number = Math.max(memory.written, own().last()) + 1;
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      for (Notes.Line line : lines) {
        String text =
            "%016x %s %016x %s\n".formatted(line.mark(), line.size(), line.replaced(), line.path());
        out.write(text.getBytes(UTF_8));
      }
      for (String path : wanted) {
        out.write((WANTED + path + '\n').getBytes(UTF_8));
      }
    }
    memory.attempted = number;
    side.table.remember(memory);
    upload(number + ".log", bytes.toByteArray());
    memory.written = number;
    memory.writtenAt = System.currentTimeMillis();
    side.table.remember(memory);
    return number;
  }

  /** Says that all our notes are over. */
  void end() throws IOException {
    long last = Math.max(memory.written, own().last());
    if (last > memory.closed) {
      upload(last + ".end", new byte[] {'\n'}); // Some remotes take no empty file.
      memory.closed = last;
      notes.forgetOurs();
      side.table.remember(memory);
    }
  }

  /** Drops our old notes, and those of computers that have been silent for a month. */
  void prune(boolean thorough) throws IOException {
    Listed own = own();
    if (!thorough && own.notes.size() + own.ends.size() < TOO_MANY) {
      return;
    }
    List<Item> old = new ArrayList<>();
    old.addAll(own.notes.headMap(memory.closed - KEPT).values());
    old.addAll(own.ends.headMap(memory.closed).values());
    memory.peers.forEach(
        (device, peer) -> {
          if (listed.get(device) instanceof Listed files
              && peer.heard != 0
              && !Memory.isWithin(peer.heard, EXPIRY)) {
            old.addAll(files.notes.values());
            old.addAll(files.ends.values());
          }
        });
    if (old.size() >= KEPT / 2) { // Fewer are not worth the requests.
      remote.delete(old.stream().map(Item::path).toList());
      notes.forgetOlderThan(EXPIRY);
    }
  }

  private void noticeLosses() {
    if (own().last() > memory.attempted) { // A clone of this computer writes under our name.
      memory.device = Memory.newDevice();
      memory.writtenAt = 0;
    }
    if (Memory.isWithin(memory.writtenAt, YOUNG) && own().last() < memory.written) {
      memory.lostSomething();
      memory.writtenAt = 0;
    }
    memory.peers.forEach(
        (device, peer) -> {
          // Its writer counts on after a loss, but would not have dropped this one itself.
          Listed files = listed.getOrDefault(device, new Listed());
          long kept = Math.max(peer.read, files.last() - KEPT);
          if (Memory.isWithin(peer.heard, YOUNG) && !files.notes.containsKey(kept)) {
            memory.lostSomething();
            peer.heard = 0;
          }
        });
  }

  private void read(String device, Listed files, boolean withRecords) throws IOException {
    Memory.Peer peer = memory.peers.computeIfAbsent(device, _ -> new Memory.Peer());
    long end = files.ends.isEmpty() ? 0 : files.ends.lastKey();
    for (var note : List.copyOf(unread(device, files).entrySet())) {
      long number = note.getKey();
      boolean hasRoom = taken < MAX_LINES;
      List<String> lines = hasRoom ? lines(note.getValue()) : null;
      if (hasRoom && lines == null && number == files.last() && number > end) {
        break; // It may be half uploaded.
      }
      if (lines == null || number != peer.read + 1) {
        memory.gapAt = System.currentTimeMillis();
        memory.listAll = true;
      }
      for (String line : lines == null ? List.<String>of() : lines) {
        take(device, number, line);
      }
      taken += lines == null ? 0 : lines.size();
      peer.read = number;
      peer.heard = System.currentTimeMillis();
    }
    long over = Math.min(end, peer.read);
    if (withRecords && over > peer.closed) {
      // The two folders are not listed at one instant.
      if (peer.ending == over || notes.areRecordsListed(device, over)) {
        notes.ended(device, peer.closed);
        peer.closed = over;
      }
      peer.ending = over;
    }
  }

  /** A line of another shape is a later version's. */
  private void take(String device, long number, String text) throws IOException {
    Matcher line = LINE.matcher(text);
    if (line.matches() && Layout.isCarried(line.group(4), side.sealed)) {
      long mark = Long.parseLong(line.group(1), 16);
      long replaced = Long.parseLong(line.group(3), 16);
      notes.add(
          device,
          number,
          new Notes.Line(line.group(4), mark, Long.parseLong(line.group(2)), replaced));
    } else if (text.startsWith(WANTED)
        && Layout.isCarried(text.substring(WANTED.length()), side.sealed)) {
      notes.wanted(text.substring(WANTED.length()));
    }
  }

  /** Null unless it has been downloaded whole. */
  private @Nullable List<String> lines(Item note) throws IOException {
    Path file = side.path.resolve(WorkFolder.INBOX).resolve(note.path());
    try (InputStream in =
        new GZIPInputStream(Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS))) {
      byte[] bytes = ByteStreams.limit(in, MAX_BYTES).readAllBytes();
      return bytes.length == MAX_BYTES ? null : new String(bytes, UTF_8).lines().toList();
    } catch (IOException _) {
      return null;
    } finally {
      side.work.makeRoom(note.path());
    }
  }

  private NavigableMap<Long, Item> unread(String device, Listed files) {
    return files.notes.tailMap(
        memory.peers.get(device) instanceof Memory.Peer peer ? peer.read : 0L, false);
  }

  private Listed own() {
    return listed.getOrDefault(memory.device, new Listed());
  }

  private void upload(String ending, byte[] bytes) throws IOException {
    String path = FOLDER + '/' + memory.device + '-' + ending;
    try (Descriptor file = side.local.makeParents(side.work.freeOutbox(path)).create(0666)) {
      file.write(ByteBuffer.allocateDirect(bytes.length).put(bytes).flip(), 0);
    }
    remote.upload(side.path.resolve(WorkFolder.OUTBOX), List.of(path), true, new HashSet<>());
  }
}
