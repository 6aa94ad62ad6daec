package coffer.core.history;

import coffer.core.content.Geometry;
import coffer.core.history.Delta.Extent;
import coffer.core.history.Event.Form;
import coffer.core.history.Event.Kept;
import coffer.core.history.Event.Moved;
import coffer.core.shared.Tail;
import coffer.core.store.BlockScan.Sink;
import coffer.core.store.Entry;
import coffer.core.store.Storage;
import coffer.core.view.Spot;
import coffer.fs.History.Refusal;
import coffer.fs.Kind;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import coffer.sgx.internal.Messages;
import com.google.common.base.Suppliers;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hasher;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.function.Supplier;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;
import org.jspecify.annotations.Nullable;

/** Reads a kept version: all of it, exactly as it was, or else it fails. */
final class VersionReader {
  private static final int RUN = 16;

  private final HistoryStore store;
  private final PresentTree present;
  private final HistoryIndex index;
  private final BatchCryptor cryptor;
  private final Geometry geometry;
  private final Supplier<HashFunction> tailHash;
  private final ByteBuffer stored;
  private final ByteBuffer plain;

  VersionReader(Storage storage, HistoryStore store, PresentTree present, HistoryIndex index) {
    this.store = store;
    this.present = present;
    this.index = index;
    cryptor = storage.format.cryptor();
    geometry = storage.geometry;
    tailHash = Suppliers.memoize(() -> Tail.hashFunction(cryptor));
    stored = ByteBuffer.allocateDirect(RUN * geometry.storedBlock);
    plain = ByteBuffer.allocateDirect((RUN + 1) * geometry.storedBlock);
  }

  /** Whether the quota or a purge has dropped it. */
  static boolean isDropped(HistoryStore store, Kept version) throws IOException {
    return version.form() != Form.NONE
        && store.place(HistoryStore.VERSIONS, version.file()).statIfExists() == null;
  }

  /** Why it cannot be read, as far as that shows without reading it. */
  static @Nullable String problem(HistoryStore store, Kept version) throws IOException {
    Stat stat = store.place(HistoryStore.VERSIONS, version.file()).statIfExists();
    if (version.wasNotFetched()) {
      return Messages.get("version.remote");
    } else if (version.form() == Form.NONE) {
      return Messages.get("version.noRoom");
    } else if (stat == null) {
      return Messages.get("version.dropped");
    }
    boolean changed =
        (version.form() != Form.BLOCKS && stat.size() != version.storedSize())
            || (version.form() == Form.LINK && wasWrittenSince(version, stat));
    return changed ? damaged() : null;
  }

  /**
   * A program that had the stored file open can go on writing to it. Only that very file's time
   * tells: a copy, as in a home that is back from a backup, may have any.
   */
  private static boolean wasWrittenSince(Kept version, Stat stat) {
    return !stat.modified().equals(version.storedTime())
        && version.base().endsWith(HistoryStore.name(stat.inode()));
  }

  /** What the sink takes counts only if this returns. */
  void read(Kept version, Sink sink) throws IOException {
    String problem = problem(store, version);
    if (problem != null) {
      throw new Refusal(problem);
    }
    Place own = store.place(HistoryStore.VERSIONS, version.file());

    if (version.form() != Form.BLOCKS) {
      read(version, Map.of(), null, own, VersionReader::damaged, sink);
      return;
    }
    // Each block is in the first of the later versions that has it, or else still in the file.
    Map<Long, Extent> blocks = new HashMap<>();
    Logged start = find(version);
    Place whole = null;
    Tail tail = null;
    for (Logged at = start; at != null; at = index.versions.after(version.base(), at.at())) {
      if (at.event() instanceof Kept later && problem(store, later) == null) {
        Place place = store.place(HistoryStore.VERSIONS, later.file());
        if (tail == null
            && later.storedSize() == version.storedSize()
            && !blocks.containsKey(geometry.blocks(version.storedSize()) - 1)) {
          tail = later.origin().tail();
        }
        if (later.form() != Form.BLOCKS) {
          whole = place;
          break;
        }
        Delta.index(geometry, place).forEach(blocks::putIfAbsent);
      }
    }
    Place base = store.place(HistoryStore.BASES, version.base());
    if (whole != null || base.statIfExists() != null) {
      read(version, blocks, tail, whole != null ? whole : base, VersionReader::baseGone, sink);
      return;
    }
    Supplier<String> gone = VersionReader::baseGone;
    Spot spot = version.at();
    for (Logged at = start; at != null; at = index.log.nextAbout(spot, at.at())) {
      if (at.event() instanceof Moved moved && moved.from().key().equals(spot.key())) {
        spot = moved.to();
      } else if (at.event() instanceof Kept later && later.wasNotFetched()) {
        gone = VersionReader::baseNotFetched;
      }
    }
    Entry entry = present.entry(spot);
    base = entry == null || entry.kind() != Kind.FILE ? own : entry.payload();
    read(version, blocks, tail, base, gone, sink);
  }

  private Logged find(Kept version) throws IOException {
    return index.log.about(version.at()).stream()
        .filter(logged -> logged.event().equals(version))
        .findFirst()
        .orElseThrow(() -> new Refusal(damaged()));
  }

  /** With a {@code tail}, the last block may be there only in a form that has grown since. */
  private void read(
      Kept version,
      Map<Long, Extent> blocks,
      @Nullable Tail tail,
      Place base,
      Supplier<String> lacking,
      Sink sink)
      throws IOException {
    boolean partial = version.form() == Form.BLOCKS;
    boolean grown = tail != null && !tail.nonce().isEmpty();
    long count = geometry.blocks(version.storedSize()) - (grown ? 1 : 0);
    if (!geometry.isPossible(version.storedSize())) {
      throw new Refusal(Messages.get("version.keptDamaged"));
    }
    Hasher digest = Delta.newDigest();
    try (Descriptor own = HistoryStore.open(store.place(HistoryStore.VERSIONS, version.file()));
        Descriptor rest = HistoryStore.open(base)) {
      own.read(stored.clear().limit(geometry.header), 0);
      if (stored.position() == 0 && partial) { // Only appending has followed it.
        rest.read(stored, 0);
      }
      FileKind kind = version.kind() == Kind.LINK ? FileKind.LINK_TARGET : FileKind.CONTENTS;
      FileHeader header = cryptor.readHeader(stored.flip(), kind);
      for (long first = 0; first < count; first += RUN) {
        stored.clear();
        for (long block = first; block < Math.min(count, first + RUN); block++) {
          int start = stored.position();
          stored.limit(start + geometry.sizeOfBlock(block, version.storedSize()));
          fetch(blocks.get(block), rest, block);
          if (stored.hasRemaining()) {
            throw new Refusal(lacking.get());
          }
          Delta.addNonce(digest, stored.slice(start, stored.limit() - start));
        }
        cryptor.open(header, first, stored.flip(), plain.clear());
        sink.take(first * geometry.block, plain.flip());
      }
      if (grown && tail != null) {
        stored
            .clear()
            .limit(blocks.get(count) instanceof Extent saved ? saved.size() : geometry.storedBlock);
        fetch(blocks.get(count), rest, count);
        cryptor.open(header, count, stored.flip(), plain.clear());
        plain.flip().limit(Math.min(plain.limit(), (int) (tail.size() % geometry.block)));
        if (!Tail.hash(tailHash.get(), plain).equals(tail.hash())) {
          throw new Refusal(lacking.get());
        }
        digest.putBytes(HexFormat.of().parseHex(tail.nonce()));
        sink.take(count * geometry.block, plain);
      }
    } catch (AuthenticationFailedException | IllegalArgumentException _) {
      throw new Refusal(lacking.get());
    }
    // Blocks of other versions authenticate just as well.
    if (partial && !digest.hash().toString().equals(version.digest())) {
      throw new Refusal(lacking.get());
    }
  }

  private void fetch(@Nullable Extent saved, Descriptor rest, long block) throws IOException {
    if (saved == null) {
      rest.read(stored, geometry.offsetOfBlock(block));
      return;
    }
    try (Descriptor file = HistoryStore.open(saved.file())) {
      file.read(stored, saved.offset());
    }
  }

  static String baseNotFetched() {
    return Messages.get("version.baseNotFetched");
  }

  private static String baseGone() {
    return Messages.get("version.baseGone");
  }

  private static String damaged() {
    return Messages.get("version.damaged");
  }
}
