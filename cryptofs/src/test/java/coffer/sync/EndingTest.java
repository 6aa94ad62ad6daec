package coffer.sync;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.sync.SyncStatus.Remedy;
import coffer.sync.remote.RemoteFailure;
import coffer.sync.remote.RemoteFailure.Cause;
import coffer.sync.round.Outcome;
import coffer.sync.round.Outcome.Left;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class EndingTest {
  private final Outcome outcome = new Outcome();

  @Test
  void itNamesTheRemedyForAFailedCall() {
    assertThat(Ending.of(outcome, new RemoteFailure(Cause.SIGN_IN, ""), Path.of("v")).remedy())
        .isEqualTo(Remedy.SIGN_IN);
    assertThat(Ending.of(outcome, new RemoteFailure(Cause.FULL, ""), Path.of("v")).remedy())
        .isNull();
  }

  @Test
  void itCountsTheFilesThatAreLeftAndNamesTheirRemedy() {
    outcome.failure = new RemoteFailure(Cause.FORBIDDEN, "100% {0}");
    outcome.leave(Left.FAILED, "d/a");
    assertThat(Ending.of(outcome).remedy()).isEqualTo(Remedy.SIGN_IN);
    assertThat(Ending.of(outcome).message())
        .startsWith(
            "1 stored file could not be transferred (d/a). The remote forbids that (100% {0})."
                + " See");

    outcome.leave(Left.BROKEN, "d/b");
    outcome.leave(Left.BROKEN, "d/c");
    assertThat(Ending.of(outcome).remedy()).isEqualTo(Remedy.CHECK);
    assertThat(Ending.of(outcome).message())
        .startsWith("2 stored files damaged on this computer (the first is d/");
  }
}
