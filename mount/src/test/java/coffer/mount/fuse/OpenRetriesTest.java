package coffer.mount.fuse;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.fs.FileHandle;
import coffer.fs.Node;
import coffer.posix.Errno;
import java.io.IOException;
import java.nio.file.Files;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class OpenRetriesTest extends WithOneFile {
  private static final int THREAD = 7;

  private long now;
  private final OpenRetries retries = new OpenRetries(() -> now);

  @Test
  void aHeldFileOpensThoughSyncReplacesItAgain() throws IOException {
    Node node = find();
    assertThat(retries.begin(THREAD).errno()).isEqualTo(Errno.ESTALE);
    assertThat(retries.hold(THREAD, node)).isTrue();
    replace();

    assertThat(retries.has(THREAD + 1)).isFalse();
    assertStale(() -> node.open(false, false));
    try (FileHandle file = node.reopen(false, false)) {
      assertThat(readAll(file).remaining()).isZero();
    }
    retries.end(THREAD);
    assertStale(() -> node.reopen(false, false));
  }

  @Test
  void aFileThatIsReplacedAlreadyHasToBeFoundAnew() throws IOException {
    Node node = find();
    replace();

    assertThat(retries.hold(THREAD, node)).isFalse();
    assertThat(retries.hold(THREAD, find())).isTrue();
    retries.end(THREAD);
  }

  @Test
  void aRetryThatNeverOpensGivesItsFileBack() throws IOException {
    Node node = find();
    retries.hold(THREAD, node);
    replace();
    assertThat(retries.has(THREAD)).isTrue();

    now += OpenRetries.PATIENCE.toNanos() + 1;

    assertThat(retries.has(THREAD)).isFalse();
    assertThat(retries.any()).isFalse();
    assertStale(() -> node.reopen(false, false));
  }

  private void replace() throws IOException {
    Files.move(Files.copy(stored, stored.resolveSibling("arriving")), stored, ATOMIC_MOVE);
  }

  private static void assertStale(ThrowingCallable open) {
    assertThatThrownBy(open).hasFieldOrPropertyWithValue("errno", Errno.ESTALE);
  }
}
