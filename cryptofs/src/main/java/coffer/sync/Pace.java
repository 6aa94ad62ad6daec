package coffer.sync;

import coffer.sync.SyncStatus.State;
import coffer.sync.remote.RemoteFailure.Cause;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** When the next round that nobody waits for is due. */
final class Pace {
  private static final Duration SOON = Duration.ofSeconds(3);
  private static final Duration OFFLINE = Duration.ofSeconds(30);
  private static final Duration LONGEST = Duration.ofMinutes(10);

  private int failures;
  private @Nullable String lastMessage;
  private boolean backingOff;

  Duration after(Ending ending, Duration poll) {
    boolean news = !Objects.equals(ending.message(), lastMessage);
    lastMessage = ending.message();
    boolean failed = ending.cause() != null || ending.state() == State.ERROR;
    failures = failed ? Math.min(failures + 1, 16) : 0;
    backingOff = ending.cause() == Cause.THROTTLED;
    if (!failed) {
      return news && ending.isWaiting() && SOON.compareTo(poll) < 0 ? SOON : poll;
    }
    // Looking costs nothing while offline, and other computers' changes must not wait for one file.
    Duration most =
        ending.cause() == null ? poll : ending.state() == State.OFFLINE ? OFFLINE : LONGEST;
    Duration doubled = (backingOff ? poll : SOON).multipliedBy(1L << (failures - 1));
    Duration pause = doubled.compareTo(most) < 0 ? doubled : most;
    return pause.plusMillis(ThreadLocalRandom.current().nextLong(1 + pause.toMillis() / 4));
  }

  /** Whether even a save has to wait, since the provider has asked for that. */
  boolean isBackingOff() {
    return backingOff;
  }
}
