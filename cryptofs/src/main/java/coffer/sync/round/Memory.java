package coffer.sync.round;

import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.TreeMap;

/** What one round leaves to the next, besides files. It is stored as JSON; times are in millis. */
final class Memory {
  /** How far another computer's notes go. */
  static final class Peer {
    long read;
    long ending;
    long closed;
    long heard;
  }

  /** Names this link in its notes. It is no member's id, and proves nothing. */
  String device = newDevice();

  /** The numbers of our notes: the last that was tried, that arrived, and that has its end. */
  long attempted;

  long written;
  long closed;
  long writtenAt;

  final Map<String, Peer> peers = new TreeMap<>();

  /** When a segment last came that no note announced, as from another sync client. */
  long foreignAt;

  /** When notes were last found to be missing. */
  long gapAt;

  /** Whether the remote has lost something, so that nothing it lacks passes for a deletion. */
  boolean distrust;

  /** Whether a round has ever got to its end. Until then, all that the remote has is new. */
  boolean established;

  boolean listAll = true;
  long listedAllAt;
  long folders;

  /** Stands for the notes and records that there were when the history's folder was last listed. */
  long news;

  /** Stands for the paths that the other computers were last asked for. */
  long asked;

  long askedAt;

  /** Whether our temporary folder on the remote may hold anything. */
  boolean leftovers;

  /** Stands for the duplicate names that were last merged, so that no poll tries those again. */
  long duplicates;

  static String newDevice() {
    return HexFormat.of().toHexDigits(new SecureRandom().nextLong());
  }

  static boolean isWithin(long time, Duration span) {
    return time != 0 && Math.abs(System.currentTimeMillis() - time) < span.toMillis();
  }

  /** Whether another computer's upload has neither ended nor been silent for so long. */
  boolean isAnyoneSending(Duration patience) {
    return peers.values().stream()
        .anyMatch(peer -> peer.read > peer.closed && isWithin(peer.heard, patience));
  }

  void lostSomething() {
    distrust = true;
    listAll = true;
  }

  /** Whether a change that no note announces may well be another computer's. */
  boolean expectsUnannounced(Duration since) {
    return !distrust && (isWithin(foreignAt, since) || isWithin(gapAt, Duration.ofHours(1)));
  }
}
