package coffer.heads;

import coffer.journal.Envelope;
import coffer.journal.Position;
import coffer.witness.Crypto;
import coffer.witness.Hex;
import java.util.UUID;

/** A segment of the journal, by the id of its author, its place and its envelope's hash. */
public record Mark(String member, String stream, long sequence, String hash) {
  public Mark {
    Hex.require(member, Crypto.HASH_SIZE);
    Hex.require(stream, 16);
    Hex.require(hash, Crypto.HASH_SIZE);
  }

  static Mark of(Position at) {
    return new Mark(at.member(), spell(at.stream()), at.sequence(), at.hash());
  }

  static Mark of(Envelope at) {
    return new Mark(at.member(), spell(at.stream()), at.sequence(), at.hash());
  }

  UUID streamId() {
    return new UUID(
        Long.parseUnsignedLong(stream, 0, 16, 16), Long.parseUnsignedLong(stream, 16, 32, 16));
  }

  boolean covers(Mark other) {
    return stream.equals(other.stream) && sequence >= other.sequence;
  }

  private static String spell(UUID stream) {
    return stream.toString().replace("-", "");
  }
}
