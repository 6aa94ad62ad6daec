package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.posix.Timestamp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Sync tools go by a stored file's size and the second of its time, and have to see each change.
 */
class StoredTimesTest {
  private static final Timestamp THEN = new Timestamp(1_700_000_000, 123_456_789);
  private static final byte[] BYTES = Tree.random(100);

  @TempDir Path folder;
  private Computer a;
  private Computer b;

  @BeforeEach
  void create() throws Exception {
    a = Computer.first(folder.resolve("a"));
    b = a.another(folder.resolve("b"));
    copy(a, "file");
    rsync(a, b);
  }

  @AfterEach
  void lock() throws IOException {
    a.close();
    b.close();
  }

  @Test
  void aFileThatIsCopiedInAgainAndAgainIsCarriedAndShowsItsTime() throws Exception {
    assertThat(seconds(a.stored("file"))).as("a first version").isEqualTo(THEN.seconds());
    for (int round = 0; round < 3; round++) {
      a.tree.overwrite("file", BYTES);
      a.tree.find("file").node().setTimes(THEN, THEN);
      assertCarried("file");
    }
    a.tree.find("file").node().setMode(0600);
    a.tree.fs().flush();
    a.tree.rename("file", "moved");
    assertCarried("moved");
    assertThat(a.unlock().tree.find("moved").attributes().modified()).isEqualTo(THEN);

    a.verifier().accept("/"); // A checkpoint.
    try (Computer c = a.another(folder.resolve("c"))) {
      Files.setLastModifiedTime(c.stored("moved"), Files.getLastModifiedTime(a.stored("moved")));
      assertThat(c.tree.find("moved").attributes().modified()).isEqualTo(THEN);
    }
  }

  @Test
  void soIsOneThatIsRestoredOrRenamedIntoItsPlace() throws Exception {
    for (int round = 0; round < 2; round++) {
      a.tree.unlink("file");
      a.unlock();
      new History(a.tree.fs()).restore(new History.Wish("file", null, null, null), () -> {});
      assertCarried("file");
    }
    copy(a, "draft");
    a.tree.rename("draft", "file");
    assertCarried("file");
  }

  @Test
  void soIsOneWhoseRecordCouldNotBeWrittenAtFirst() throws Exception {
    a.tree.overwrite("file", BYTES);
    a.tree.find("file").node().setTimes(THEN, THEN);
    Path journal = a.vault.resolve("journal");
    Path aside = Files.move(journal, folder.resolve("aside"));
    Files.createFile(journal);
    assertThatThrownBy(a.tree.fs()::flush).isInstanceOf(IOException.class);
    Files.delete(journal);
    Files.move(aside, journal);

    assertCarried("file");
  }

  @Test
  void soIsOneThatAnotherDeviceHadDeleted() throws Exception {
    Path backup = Files.createDirectory(folder.resolve("backup"));
    rsync(a.vault, backup);
    a.tree.unlink("file");
    rsync(a, b);
    copy(b, "file");
    b.tree.fs().flush();
    rsync(b.vault, backup);

    assertThat(Snapshot.of(backup)).isEqualTo(b.snapshot());
  }

  @Test
  void soAreAFileAndAFolderThatChangeTwiceInOneSecond() throws Exception {
    a.tree.mkdir("one");
    a.tree.mkdir("two");
    a.tree.write("two/inside", BYTES);
    a.tree.write("quick", BYTES);
    rsync(a.vault, b.vault);
    a.tree.overwrite("quick", BYTES);
    a.tree.rename("one", "old");
    a.tree.rename("two", "one");
    rsync(a, b);

    assertThat(b.snapshot()).isEqualTo(a.snapshot());
  }

  private void assertCarried(String path) throws IOException {
    rsync(a, b);
    assertThat(b.snapshot()).isEqualTo(a.snapshot());
    assertThat(b.survey()).isEmpty();
    for (Computer each : List.of(a, b)) {
      assertThat(each.tree.find(path).attributes().modified()).isEqualTo(THEN);
    }
  }

  private static void copy(Computer to, String path) throws IOException {
    to.tree.write(path, BYTES);
    to.tree.find(path).node().setTimes(THEN, THEN);
  }

  private static long seconds(Path file) throws IOException {
    return Files.getLastModifiedTime(file).to(TimeUnit.SECONDS);
  }

  private static void rsync(Computer from, Computer to) throws IOException {
    from.snapshot();
    rsync(from.vault, to.vault);
    to.tree.fs().rescan();
  }

  private static void rsync(Path from, Path to) throws IOException {
    Process rsync = new ProcessBuilder("rsync", "-a", "--delete", from + "/", to + "/").start();
    assertThat(rsync.onExit().join().exitValue()).isZero();
  }
}
