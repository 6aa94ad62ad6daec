package coffer.fs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.core.Parts;
import coffer.core.store.Folders;
import coffer.fs.History.Wish;
import coffer.journal.Journal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Modes, times and extended attributes, between computers whose store carries only bytes. */
class AttributesTest extends WithOneComputer {
  private static final String LONG = "l".repeat(200);
  private Computer b;

  @BeforeEach
  void share() throws Exception {
    b = a.another(folder.resolve("b"));
  }

  @AfterEach
  void lockTheOther() throws IOException {
    b.close();
  }

  @Test
  void theyArriveAndOutlastRenamesEditsLockingAndTheLossOfTheLedger() throws Exception {
    Map<String, String> set = describeSome();
    b.pull(a);
    assertThat(shown(b)).isEqualTo(set);

    b.tree.rename("file", "in/moved");
    b.tree.overwrite("in/moved", TWO);
    a.pull(b);
    assertThat(a.tree.attributes("in/moved"))
        .startsWith("755 of file ")
        .isEqualTo(b.tree.attributes("in/moved"))
        .isNotEqualTo(set.get("file"));

    Map<String, String> later = shown(b);
    a.close();
    for (Path file : HistoryFixture.files(a.home)) {
      if (file.getFileName().toString().startsWith("ledger")) {
        Files.delete(file);
      }
    }
    assertThat(shown(a.unlock())).isEqualTo(later).isEqualTo(shown(b.unlock()));
    assertThat(b.check()).isEmpty();
  }

  @Test
  void aCheckpointCarriesThemToAComputerThatNeverSawTheirSegments() throws Exception {
    Map<String, String> set = describeSome();
    List<String> before = segments(a);
    journal(a).acceptLosses();
    a.tree.fs().flush();
    for (String segment : before) {
      Files.deleteIfExists(a.vault.resolve(segment));
    }
    try (Computer c = a.another(folder.resolve("c"))) {
      assertThat(shown(c)).isEqualTo(set);
      assertThat(c.check()).isEmpty();
    }
  }

  @Test
  void theProviderNeitherReadsNorChangesThem() throws Exception {
    Map<String, String> set = describeSome();
    b.pull(a);
    for (Computer one : List.of(a, b)) {
      try (var all = Files.walk(one.vault.resolve("d"))) {
        for (Path path : all.toList()) {
          Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxrwxrwx"));
          Files.setLastModifiedTime(path, FileTime.fromMillis(86_400_000));
        }
      }
      one.tree.fs().rescan();
      assertThat(shown(one)).isEqualTo(set);
      assertThat(shown(one.unlock())).isEqualTo(set);
      assertThat(one.check()).isEmpty();
    }
    for (Path file : HistoryFixture.files(folder)) {
      assertThat(Files.readString(file, ISO_8859_1)).doesNotContain("user.tag", "of file");
    }
  }

  @Test
  void aFileIsPrivateUntilItsRecordComes() throws Exception {
    a.tree.write("new", TWO);
    a.tree.chmod("new", 0755);
    Path stored = a.vault.relativize(a.stored("new"));
    Snapshot all = a.snapshot();
    Snapshot.put(b.vault.resolve(stored), a.storedBytes("new"));
    Files.setPosixFilePermissions(
        b.vault.resolve(stored), PosixFilePermissions.fromString("rwxrwxrwx"));
    b.tree.fs().rescan();
    assertThat(b.tree.attributes("new")).startsWith("600 ");

    b.restore(all);
    assertThat(b.tree.attributes("new")).isEqualTo(a.tree.attributes("new")).startsWith("755 ");
  }

  @Test
  void aChmodHereAndAnEditThereBothHoldAndOfTwoChmodsTheLater() throws Exception {
    a.tree.chmod("file", 0700);
    a.tree.tag("file", "from a");
    b.tree.overwrite("file", TWO);
    String edited = b.tree.attributes("file").substring("644 - ".length());
    meet("file");
    for (Computer one : List.of(a, b)) {
      assertThat(one.tree.describe()).containsOnly(Map.entry("file", Tree.file(TWO)));
      assertThat(one.tree.attributes("file")).isEqualTo("700 from a " + edited);
    }

    b.tree.chmod("file", 0640);
    a.tree.chmod("file", 0604);
    meet("file");
    for (Computer one : List.of(a, b)) {
      assertThat(one.tree.attributes("file")).startsWith("604 from a ");
      assertThat(one.check()).isEmpty();
    }
  }

  @Test
  void aChmodFollowsAFileThatWasRenamedMeanwhile() throws Exception {
    a.tree.chmod("file", 0700);
    b.tree.rename("file", "renamed");
    Path old = a.stored("file");
    a.take(b);
    Files.delete(old);
    b.pull(a);
    for (Computer one : List.of(a, b)) {
      one.tree.fs().rescan();
      assertThat(one.tree.attributes("renamed")).startsWith("700 ");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "link,true,false,600",
    "link,false,true,600",
    "rename,true,false,750",
    "rename,false,false,750",
    "rename,true,true,750",
    "rename,false,true,600"
  })
  void aNewNameOfAFileThatWasDeletedElsewhereHasTheSameEverywhere(
      String how, boolean renamed, boolean locks, String mode) throws Exception {
    a.tree.chmod("file", 0750);
    a.tree.touch("file", 1, 2);
    b.pull(a);
    if (renamed) {
      b.tree.rename("file", "renamed");
    }
    b.tree.unlink(renamed ? "renamed" : "file");
    a.take(b); // The records have come, and the stored file has yet to go.
    Path old = a.stored("file");
    if (locks) {
      a.unlock();
    }
    if (how.equals("link")) {
      a.tree.hardLink("file", "new");
      Files.delete(old);
    } else {
      a.tree.rename("file", "new");
    }
    b.pull(a);
    a.pull(b);

    assertThat(List.of(a.tree.attributes("new"), b.tree.attributes("new")))
        .containsOnly(mode + " - 1.000000002");
  }

  @Test
  void aNewNameTakesNoModeFromAFileThatHasJustLostIt() throws Exception {
    a.tree.write("gone", ONE);
    try (Computer c = a.another(folder.resolve("c"))) {
      b.pull(a);
      b.tree.describe();
      a.tree.unlink("gone");
      a.tree.write("late", TWO);
      a.tree.overwrite("late", ONE);
      Path late = a.vault.relativize(a.stored("late"));
      byte[] unrecorded = a.storedBytes("late");
      a.tree.unlink("late");
      b.pull(a);
      Snapshot.put(b.vault.resolve(late), unrecorded);
      b.tree.fs().rescan();
      b.tree.hardLink("late", "gone");
      Thread.sleep(Duration.ofNanos(Folders.TRUST_NANOS)); // So that it looks for its names again.
      c.pull(b);

      assertThat(b.tree.find("late").node()).isSameAs(b.tree.find("gone").node());
      assertThat(c.tree.attributes("gone")).isEqualTo(b.tree.attributes("gone")).startsWith("600 ");
    }
  }

  @Test
  void aFolderThatAnotherComputerBringsBackHasThemStill() throws Exception {
    describeSome();
    b.pull(a);
    a.tree.removeAll("in");
    b.tree.write("in/new", ONE);
    Snapshot.put(a.vault.resolve(b.vault.relativize(b.stored("in/new"))), b.storedBytes("in/new"));
    for (String segment : segments(b)) {
      Snapshot.put(a.vault.resolve(segment), Files.readAllBytes(b.vault.resolve(segment)));
    }
    a.tree.fs().rescan();
    a.alerts();
    assertThat(a.tree.attributes("in")).startsWith("2750 of in ");
  }

  @Test
  void theyStayWhenAFileIsSealedAnewAfterARevocation() throws Exception {
    describeSome();
    a.revoke(b);
    a.awaitRoster();
    try (FileHandle file = a.tree.find("file").node().open(true, false)) {
      file.write(1, ByteBuffer.wrap(TWO));
    }
    assertThat(a.unlock().tree.attributes("file")).startsWith("755 of file ");
    assertThat(a.tree.attributes("in")).isEqualTo("2750 of in 7.000000003");
  }

  @Test
  void aRestoreBringsThemBack() throws Exception {
    Map<String, String> set = describeSome();
    a.unlock();
    a.tree.unlink(LONG);
    a.tree.overwrite("file", TWO);
    a.tree.tag("file", "changed");
    a.tree.chmod("file", 0600);

    History history = new History(a.tree.fs());
    for (String path : List.of("file", LONG)) {
      assertThat(history.restore(new Wish(path, null, null, null), () -> {}).written()).isOne();
      assertThat(a.tree.attributes(path)).isEqualTo(set.get(path));
    }
  }

  private Map<String, String> describeSome() throws IOException {
    a.tree.mkdir("in");
    a.tree.write(LONG, TWO);
    a.tree.link("in/link", "../file");
    a.tree.touch("in/link", 4_000_000_000L, 1);
    Map<String, Integer> modes = Map.of("file", 0755, LONG, 0, "in", 02750);
    for (var path : modes.entrySet()) {
      a.tree.tag(path.getKey(), "of " + path.getKey());
      a.tree.chmod(path.getKey(), path.getValue());
      a.tree.touch(path.getKey(), 7, 3);
    }
    Map<String, String> set = shown(a);
    assertThat(set.values())
        .containsExactly(
            "755 of file 7.000000003",
            "2750 of in 7.000000003",
            "777 - 4000000000.000000001",
            "0 of " + LONG + " 7.000000003");
    return set;
  }

  /** Each gets the other's records, and both get b's version of a file. */
  private void meet(String path) throws IOException {
    a.snapshot();
    a.take(b);
    assertThat(a.storedBytes(path)).isEqualTo(b.storedBytes(path));
    b.pull(a);
  }

  private static Map<String, String> shown(Computer one) throws IOException {
    Map<String, String> all = new TreeMap<>();
    for (String path : one.tree.describe().keySet()) {
      all.put(path, one.tree.attributes(path));
    }
    return all;
  }

  private static List<String> segments(Computer one) throws IOException {
    return one.snapshot().files().keySet().stream().filter(path -> path.endsWith(".seg")).toList();
  }

  private static Journal journal(Computer one) {
    return Parts.journal(one.tree.fs());
  }

  @Test
  void anOldVersionThatComesBackAsAConflictCopyIsPrivate() throws Exception {
    byte[] old = a.storedBytes("file");
    a.tree.overwrite("file", TWO);
    Path copy =
        Files.write(
            Path.of(a.stored("file").toString().replace(".c9r", " (conflicted copy).c9r")), old);
    Files.setAttribute(copy, "unix:mode", 04777);

    String name =
        a.unlock().tree.list("").stream()
            .filter(one -> one.contains("conflict"))
            .findAny()
            .orElseThrow();
    assertThat(a.tree.attributes(name)).startsWith("700 ");
  }
}
