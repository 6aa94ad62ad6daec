package coffer.witness.server;

import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;

/** Counts each caller's requests in periods of five seconds, and forgets them after each. */
final class Rates {
  private static final int SECONDS = 5;
  private static final int MOST_CALLERS = 200_000;

  private final long allowed;
  private final InstantSource clock;
  private final Map<String, Long> counts = new HashMap<>();
  private long period;

  Rates(int perSecond, InstantSource clock) {
    this.allowed = (long) perSecond * SECONDS;
    this.clock = clock;
  }

  synchronized boolean admit(String caller) {
    long now = clock.millis() / (1000 * SECONDS);
    if (now != period || counts.size() >= MOST_CALLERS) {
      period = now;
      counts.clear();
    }
    return counts.merge(caller, 1L, Long::sum) <= allowed;
  }
}
