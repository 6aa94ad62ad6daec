package coffer.core.records;

import coffer.core.content.Buffers;
import coffer.internal.FileHash;
import coffer.journal.Body;
import coffer.journal.Change;
import coffer.journal.Envelope;
import coffer.journal.Segments;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.sgx.BatchCryptor;
import coffer.sgx.Roster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where a segment's bytes are: a whole file, or a part of a pack. Nothing about it is verified.
 *
 * @param length that of the envelope alone, if its body has been left out
 */
public record StoredSegment(Place file, long start, long length, Envelope envelope) {
  /** Null unless an envelope is there. */
  static @Nullable StoredSegment at(Place place, Descriptor file, long start, long length)
      throws IOException {
    ByteBuffer read = file.readAt(start, (int) Math.min(length, Envelope.SIZE), Buffers.old());
    byte[] bytes = new byte[read.limit()];
    read.get(bytes);
    return Envelope.parse(bytes)
        .map(envelope -> new StoredSegment(place, start, length, envelope))
        .orElse(null);
  }

  /** Null also if it is gone, or cannot be read. */
  static @Nullable StoredSegment of(Place place) {
    try (Descriptor file = place.open(Access.READ)) {
      return at(place, file, 0, file.place().stat().size());
    } catch (IOException _) {
      return null;
    }
  }

  boolean hasBody() {
    return length > Envelope.SIZE;
  }

  boolean isSigned(Roster roster) {
    return envelope.vaultId().equals(roster.vaultId())
        && roster
            .member(envelope.member())
            .filter(by -> envelope.isSignedBy(by.signingKey()))
            .isPresent();
  }

  /** What it hands over counts only once it returns. */
  Body read(Segments reader, BatchCryptor cryptor, Consumer<Change> changes, Consumer<Change> heads)
      throws IOException {
    try (Descriptor opened = file.open(Access.READ)) {
      return reader.read(opened, start, length, envelope, cryptor, changes, heads);
    }
  }

  /** Whether its body is the one that its envelope names. It needs no key. */
  boolean isWhole() throws IOException {
    try (Descriptor opened = file.open(Access.READ)) {
      return FileHash.of(opened, start + Envelope.SIZE, start + length).equals(envelope.bodyHash());
    }
  }

  StoredSegment withoutBody() {
    return new StoredSegment(file, start, Envelope.SIZE, envelope);
  }
}
