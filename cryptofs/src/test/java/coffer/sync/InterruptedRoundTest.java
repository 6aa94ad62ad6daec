package coffer.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.core.Parts;
import coffer.core.Replica;
import coffer.fs.Tree;
import coffer.sync.Store.Habit;
import coffer.sync.round.Round.Scope;
import coffer.vault.Mode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A kill, a program or another computer comes between two requests of one round. */
class InterruptedRoundTest {
  private interface Deed {
    void run() throws IOException;
  }

  private final Store store = new Store(Habit.BUCKET);
  @TempDir Path folder;
  private Machine a;
  private Machine b;

  @AfterEach
  void lock() throws IOException {
    a.close();
    b.close();
  }

  @Test
  void aFileThatIsDeletedAfterItsUploadWasCutStaysDeletedWhileLocked() throws Exception {
    start(Mode.SEALED);
    a.tree.write("new", Tree.random(9));
    String stored = a.stored("new");
    Runnable kill =
        once(
            () -> store.files.containsKey(stored),
            () -> {
              throw new CancellationException();
            });
    assertThatThrownBy(() -> a.round(Scope.SEND, kill)).isInstanceOf(CancellationException.class);
    a.tree.unlink("new");
    a.close();

    a.round(Scope.SEND);
    a.sync();

    assertThat(a.repairs).isEmpty();
    assertThat(a.vault.resolve(stored)).doesNotExist();
    assertThat(store.files).doesNotContainKey(stored);
  }

  @ParameterizedTest
  @CsvSource({"SEALED, false", "SEALED, true", "CRYPTOMATOR, false", "CRYPTOMATOR, true"})
  void aFileThatIsRenamedAgainDuringItsRoundNeverLeavesTheRemote(Mode mode, boolean full)
      throws Exception {
    start(mode);
    a.tree.write("first", "text".getBytes(UTF_8));
    a.sync();
    byte[] sealed = store.get(a.stored("first"));
    a.tree.rename("first", "second");
    a.tree.write("other", new byte[1]);
    store.capacity = full ? 0 : Long.MAX_VALUE;

    a.round(Scope.SEND, once(() -> true, () -> a.tree.rename("second", "third")));

    assertThat(store.snapshot().values()).anyMatch(bytes -> Arrays.equals(bytes, sealed));
    store.capacity = Long.MAX_VALUE;
    a.sync();
    b.sync();
    assertThat(b.tree.list("")).containsExactly("other", "third");
  }

  @ParameterizedTest
  @EnumSource
  void norDoesOneThatIsMovedIntoAFolderThatTheScanHasPassed(Mode mode) throws Exception {
    start(mode);
    a.tree.mkdir("x");
    a.tree.mkdir("y");
    for (int folders = 0; folders < 3; folders++) {
      String one = "one" + folders;
      String two = "two" + folders;
      a.tree.write("x/" + one, new byte[1]);
      a.tree.write("y/" + two, new byte[2]);
      a.sync();
      byte[][] sealed = {store.get(a.stored("x/" + one)), store.get(a.stored("y/" + two))};
      AtomicInteger left = new AtomicInteger(folders);
      Deed cross =
          () -> {
            a.tree.rename("x/" + one, "y/" + one);
            a.tree.rename("y/" + two, "x/" + two);
          };
      a.onProgress = once(() -> left.getAndDecrement() == 0, cross);

      a.round(Scope.FULL);

      assertThat(left).hasValueLessThan(0);
      assertThat(store.snapshot().values()).contains(sealed);
    }
  }

  @Test
  void aChangeStaysToBeScannedWhileItIsBeingMadeDurable() throws Exception {
    start(Mode.CRYPTOMATOR);
    Replica replica = new Replica(a.tree.fs(), () -> {});
    var _ = replica.changedFolders(true);
    List<Set<String>> seen = new ArrayList<>();
    Parts.tree(a.tree.fs())
        .storage
        .crashSafety
        .afterChanges(() -> seen.add(replica.changedFolders(false)));

    a.tree.write("new", new byte[1]);
    replica.flush();

    assertThat(seen).isNotEmpty().containsOnlyNulls();
  }

  @ParameterizedTest
  @EnumSource
  void aDeletionInAFolderThatTheScanHasPassedLeavesWithItsRound(Mode mode) throws Exception {
    start(mode);
    a.tree.mkdir("x");
    a.tree.write("x/one", new byte[1]);
    a.tree.write("two", new byte[2]);
    a.sync();
    String[] stored = {a.stored("x/one"), a.stored("two")};
    a.tree.write("new", new byte[3]);
    AtomicInteger left = new AtomicInteger(1);
    Deed delete =
        () -> {
          a.tree.unlink("x/one");
          a.tree.unlink("two");
        };
    a.onProgress = once(() -> left.getAndDecrement() == 0, delete);

    a.round(Scope.FULL);

    assertThat(left).hasValueLessThan(0);
    assertThat(store.files).doesNotContainKeys(stored);
  }

  @ParameterizedTest
  @EnumSource
  void aTemporaryFileDoesNotKeepAFullRemoteFromBeingFreed(Mode mode) throws Exception {
    start(mode);
    a.tree.write("large", new byte[9000]);
    a.sync();
    String stored = a.stored("large");
    a.tree.unlink("large");
    a.tree.write("temporary", new byte[1]);
    a.tree.write("waiting", new byte[2]);
    store.capacity = 0;

    a.round(Scope.SEND, once(() -> true, () -> a.tree.unlink("temporary")));

    assertThat(store.files).doesNotContainKey(stored);
  }

  @ParameterizedTest
  @EnumSource
  void aCopyOnTheRemoteOfWhatAnotherHasJustReplacedDoesNotPassForSent(Mode mode) throws Exception {
    start(mode);
    byte[] contents = Tree.random(1 << 20);
    a.tree.write("large", contents);
    a.sync();
    b.sync();
    String old = a.stored("large");
    a.tree.rename("large", "moved");
    b.tree.overwrite("large", new byte[contents.length]);
    byte[] theirs = Files.readAllBytes(b.vault.resolve(old));
    store.beforeCopy =
        once(
            () -> true,
            () -> {
              b.round(Scope.SEND);
              store.put(old, theirs);
            });

    a.round(Scope.SEND);
    assertThat(Arrays.hashCode(store.get(a.stored("moved"))))
        .isEqualTo(a.storedFiles().get(a.stored("moved")));
    for (int turn = 0; turn < 2; turn++) {
      b.round(Scope.SEND);
      a.round(Scope.SEND);
    }

    assertThat(a.storedFiles()).isEqualTo(Machine.carried(store.snapshot()));
    assertThat(b.tree.describe()).isEqualTo(a.tree.describe());
    assertThat(b.tree.read("moved")).isEqualTo(contents);
    assertThat(a.repairs).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"true", "false"})
  void aLockedComputerWaitsForAChangeOfTypeToBeFinished(boolean toFile) throws Exception {
    start(Mode.SEALED);
    a.tree.write("file", new byte[1]);
    a.tree.link("link", "target");
    a.sync();
    b.sync();
    b.close();
    String name = toFile ? "link" : "file";
    a.tree.rename(toFile ? "file" : "link", name);
    String stored = a.stored(name);

    Deed meanwhile =
        () -> {
          assertThat(b.round(Scope.SEND).message()).contains("still being uploaded");
          assertThat(b.storedFiles().keySet()).noneMatch(path -> path.contains("("));
        };
    a.round(Scope.SEND, once(() -> store.files.containsKey(stored), meanwhile));
    b.sync();

    assertThat(b.storedFiles()).isEqualTo(a.storedFiles());
    assertThat(store.files.keySet()).containsOnlyOnce(stored).noneMatch(path -> path.contains("("));
  }

  private static Runnable once(BooleanSupplier when, Deed deed) {
    AtomicBoolean done = new AtomicBoolean();
    return () -> {
      try {
        if (when.getAsBoolean() && !done.getAndSet(true)) {
          deed.run();
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private void start(Mode mode) throws Exception {
    a = Machine.first(folder.resolve("a"), mode, store);
    b = a.another(folder.resolve("b"));
  }
}
