package coffer.journal;

import java.util.UUID;

/**
 * How far a stream has been read.
 *
 * @param member the id of the device that writes it
 * @param hash of its segment with this sequence number, in hex
 * @param lastNumber of the changes up to there
 */
public record Position(UUID stream, String member, long sequence, String hash, long lastNumber) {
  static final String NO_HASH = "0".repeat(64);

  static Position start(UUID stream, String member) {
    return new Position(stream, member, 0, NO_HASH, 0);
  }
}
