package coffer.core.view;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class SurveySchedulerTest {
  private final AtomicInteger visited = new AtomicInteger();
  private final CountDownLatch ended = new CountDownLatch(1);

  @Test
  void aShortCommandReadsNoFolderOfALargeVault() {
    try (SurveyScheduler surveys = new SurveyScheduler(this::survey, () -> true)) {
      surveys.catchUp();
    }
    assertThat(visited).hasValue(0);
  }

  @Test
  void aLargeVaultThatStaysUnlockedIsSurveyedAllTheSame() throws InterruptedException {
    try (SurveyScheduler surveys = new SurveyScheduler(this::survey, () -> true)) {
      surveys.catchUp();
      ended.await();
    }
    assertThat(visited).hasValue(2 * SurveyScheduler.SMALL);
  }

  private void survey(BooleanSupplier goOn) {
    while (visited.get() < 2 * SurveyScheduler.SMALL && goOn.getAsBoolean()) {
      visited.incrementAndGet();
    }
    ended.countDown();
  }
}
