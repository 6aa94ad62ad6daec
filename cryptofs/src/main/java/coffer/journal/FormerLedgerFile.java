package coffer.journal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * The ledger as the first release keeps it: a series of batches, each of which replaces parts of
 * the state before. With no batch, the file says that there should be an index beside it.
 */
record FormerLedgerFile(Path folder) {
  private static final byte[] PREAMBLE = "COFFER\1\25".getBytes(US_ASCII);

  static final int EMPTY = PREAMBLE.length;

  private static final int BATCH_HEAD = 2 * Integer.BYTES; // Its length and its checksum.
  private static final int ENTRY = 1;
  private static final int RETIRED = 2;
  private static final int STREAM = 3;
  private static final int DEVICE = 4;
  private static final String NAME = "ledger";

  /** Zero if there is none. */
  long size() {
    return folder.resolve(NAME).toFile().length();
  }

  /**
   * Adds the batches up to the first that is not sound. Returns false if that one is damaged, and
   * not just torn by a crash: the journal has what a torn one held.
   */
  boolean read(List<ByteBuffer> batches) throws IOException {
    ByteBuffer all =
        ByteBuffer.wrap(size() > EMPTY ? Files.readAllBytes(folder.resolve(NAME)) : PREAMBLE);
    if (all.limit() < EMPTY || !all.slice(0, EMPTY).equals(ByteBuffer.wrap(PREAMBLE))) {
      return false;
    }
    for (int at = EMPTY + BATCH_HEAD; at <= all.limit(); ) {
      int length = all.getInt(at - BATCH_HEAD);
      if (length <= 0 || length > all.limit() - at) {
        break;
      }
      CRC32C crc = new CRC32C();
      crc.update(all.array(), at, length);
      if (all.getInt(at - Integer.BYTES) != (int) crc.getValue()) {
        return false;
      }
      batches.add(all.slice(at, length));
      at += length + BATCH_HEAD;
    }
    return true;
  }

  /** Durably. */
  void empty() throws IOException {
    try (Descriptor opened =
        Descriptor.openDirectory(folder).locatedIn(() -> Messages.get("state.folder", folder))) {
      Place place = opened.place().resolve(NAME);
      try (Descriptor file =
          place.statIfExists() == null ? place.create(0600) : place.open(Place.Access.READ_WRITE)) {
        file.write(ByteBuffer.allocateDirect(EMPTY).put(PREAMBLE).flip(), 0);
        file.truncate(EMPTY);
        file.sync(true);
      }
      opened.sync(false);
    }
  }

  /** Runs {@code pause} after each entry. */
  static void load(List<ByteBuffer> batches, Ledger ledger, Streams streams, Runnable pause) {
    streams.skipped = true;
    streams.bare = true;
    try {
      for (ByteBuffer batch : batches) {
        for (Decoder in = new Decoder(batch.duplicate()); in.hasMore(); pause.run()) {
          read(in.u16(), in.part(), ledger, streams);
        }
      }
    } catch (BufferUnderflowException | IllegalArgumentException _) {
      // Its checksum held by chance.
    }
  }

  private static void read(int tag, Decoder in, Ledger ledger, Streams streams) {
    switch (tag) {
      case ENTRY -> readEntry(in, ledger);
      case RETIRED -> {
        while (in.hasMore()) {
          ledger.retire(in.u64(), (int) in.u64());
        }
      }
      case STREAM -> {
        Position position = in.position();
        streams.put(position, in.flag() || streams.isOwn(position.stream()));
        var _ =
            in.flag()
                ? streams.frontier.add(position.stream())
                : streams.frontier.remove(position.stream());
      }
      case DEVICE -> {
        streams.company = in.flag();
        streams.written.clear();
        while (in.hasMore()) {
          streams.written.add(in.written());
        }
      }
      default -> {}
    }
  }

  private static void readEntry(Decoder in, Ledger ledger) {
    if (in.flag()) {
      ledger.put(in.key(), List.of());
      return;
    }
    List<Head> heads = new ArrayList<>(1);
    do {
      heads.add(in.headOf(in.change()));
    } while (in.hasMore());
    ledger.put(heads.getFirst().change().key(), heads);
  }
}
