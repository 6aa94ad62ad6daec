package coffer.core.shared;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import coffer.core.Parts;
import coffer.fs.CryptoFileSystem;
import coffer.index.ReopenedIndex;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Has the indexes of records and pieces do what a test needs. */
public final class Indexing {
  private Indexing() {}

  /** So that it shows only when a block is looked for in the pieces. */
  public static void damageParts(CryptoFileSystem fs) throws IOException {
    ReopenedIndex tables = Parts.recorder(fs).shared.pieces.tables;
    tables.transaction(() -> tables.update("UPDATE parts SET bytes = x'00'"));
  }

  /** So that it shows only when the next statement is taken in, which is after its signing. */
  public static void damageStatements(CryptoFileSystem fs) throws IOException {
    ReopenedIndex tables = Parts.recorder(fs).shared.index.copies().tables();
    tables.transaction(
        () ->
            tables.update(
                "CREATE TRIGGER damage BEFORE INSERT ON statements BEGIN SELECT * FROM gone; END"));
  }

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
