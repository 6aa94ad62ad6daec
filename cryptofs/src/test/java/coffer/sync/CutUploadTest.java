package coffer.sync;

import static java.util.Locale.ROOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.fs.Tree;
import coffer.sync.Store.Habit;
import coffer.sync.round.Round.Scope;
import coffer.vault.Mode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A remote that writes in place is left with half of a new file, and sync has no keys to judge. */
class CutUploadTest {
  private static final byte[] LATER = Tree.random(9);

  private final Store store = new Store(Habit.WEBDAV);
  @TempDir Path folder;
  private Machine a;
  private Machine b;

  @AfterEach
  void lock() throws IOException {
    a.close();
    b.close();
  }

  @ParameterizedTest
  @CsvSource({"sealed, 5", "sealed, 100000", "cryptomator, 5", "cryptomator, 100000"})
  void itIsNoConflictWithTheSameComputersNextVersion(String mode, int size) throws Exception {
    cut(mode, Tree.random(size));
    a.tree.unlink("file");
    a.tree.write("file", LATER);
    a.close();

    a.round(Scope.SEND);

    assertAllHave(LATER);
  }

  @ParameterizedTest
  @CsvSource({"sealed, 5", "sealed, 100000", "cryptomator, 5", "cryptomator, 100000"})
  void norDoesItStandBesideTheWholeFileIfAnotherComputerCrossesIt(String mode, int size)
      throws Exception {
    byte[] first = Tree.random(size);
    cut(mode, first);
    b.tree.write("file", LATER);
    b.close();

    b.round(Scope.SEND);

    assertAllHave(first, LATER);
  }

  @Test
  void aSmallerFileThatAnotherProgramHasPutThereIsKept() throws Exception {
    byte[] first = Tree.random(100_000);
    String stored = cut("cryptomator", first);
    b.tree.write("file", LATER);
    store.put(stored, Files.readAllBytes(b.vault.resolve(stored)));
    b.tree.unlink("file");

    assertAllHave(first, LATER);
  }

  /** Returns the stored path. */
  private String cut(String mode, byte[] bytes) throws Exception {
    a = Machine.first(folder.resolve("a"), Mode.valueOf(mode.toUpperCase(ROOT)), store);
    b = a.another(folder.resolve("b"));
    a.tree.write("file", bytes);
    String stored = a.stored("file");
    Runnable kill =
        () -> {
          if (store.files.containsKey(stored)) {
            throw new CancellationException();
          }
        };
    assertThatThrownBy(() -> a.round(Scope.SEND, kill)).isInstanceOf(CancellationException.class);
    return stored;
  }

  private void assertAllHave(byte[]... versions) throws Exception {
    for (Machine one : List.of(a, b, a, b, a, b)) {
      one.unlock().round(Scope.SEND);
    }
    for (Machine one : List.of(a, b)) {
      one.assertQuiet();
      assertThat(one.tree.describe().values())
          .containsExactlyInAnyOrderElementsOf(Stream.of(versions).map(Tree::file).toList());
    }
  }
}
