package coffer.core.shared;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import coffer.core.Parts;
import coffer.fs.CryptoFileSystem;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Takes segments into the index of records, at a test's pace. */
public final class Indexing {
  private Indexing() {}

  /** {@code meanwhile} runs once, after the segments are found and before the first is taken. */
  public static void interrupted(CryptoFileSystem fs, ThrowingCallable meanwhile)
      throws IOException {
    AtomicBoolean ran = new AtomicBoolean();
    boolean whole =
        Parts.recorder(fs)
            .shared
            .intake
            .catchUp(
                true,
                () -> {
                  if (!ran.getAndSet(true)) {
                    assertThatCode(meanwhile).doesNotThrowAnyException();
                  }
                  return false;
                });
    assertThat(whole).isTrue();
    assertThat(ran).isTrue();
  }
}
