package coffer.fs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.core.Parts;
import coffer.journal.Chains;
import coffer.journal.Change;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.SmallLimits;
import coffer.journal.Version;
import coffer.sgx.FileKind;
import coffer.vault.Mode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.DriverManager;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ledger on the device's disk: larger than its memory, and lost or damaged. */
class LedgerIndexTest extends WithOneComputer {
  private static final String REBUILT = "has been rebuilt from the journal";

  @Test
  void aFirstChangeThatACrashHasUndoneDoesNotPassForALostIndex() throws Exception {
    try (Computer fresh = Computer.first(folder.resolve("fresh"))) {
      Snapshot empty = fresh.snapshot();
      Parts.tree(fresh.tree.fs()).storage.crashSafety.keepAll();
      fresh.tree.mkdir("undone");
      fresh.close();
      fresh.restore(empty);
      Snapshot home = Snapshot.of(fresh.home);
      home.files().keySet().removeIf(path -> path.contains("/ledger"));
      home.restoreTo(fresh.home);

      fresh.unlock().unlock();

      assertThat(fresh.reported).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"deleted", "deleted with its mark", "empty", "garbage", "cut"})
  void aLostIndexIsRebuiltAndALoneDeviceStillCatchesLies(String fault) throws Exception {
    fill(a, 30);
    byte[] older = a.storedBytes("file");
    a.tree.overwrite("file", TWO);
    Map<String, String> tree = a.tree.describe();
    a.close();
    Path index = index(a);
    byte[] bytes = Files.readAllBytes(index);
    switch (fault) {
      case "deleted" -> Files.delete(index);
      case "deleted with its mark" -> {
        Files.delete(index);
        Files.delete(index.resolveSibling("ledger"));
      }
      case "empty" -> Files.write(index, new byte[0]);
      case "garbage" -> Files.write(index, "no database".repeat(999).getBytes(ISO_8859_1));
      default -> Files.write(index, Arrays.copyOf(bytes, bytes.length / 2));
    }

    assertThat(a.unlock().tree.describe()).isEqualTo(tree);
    assertThat(a.reported).singleElement().asString().contains(REBUILT, "no longer prove");
    a.unlock().tree.fs().prepareToServe();
    assertThat(a.reported).as("until a mount has shown it").hasSize(2);
    assertThat(a.unlock().check()).isEmpty();
    assertThat(a.reported).hasSize(2);
    assertThat(Parts.journal(a.tree.fs()).isAlone()).isTrue();
    Snapshot.put(a.stored("file"), older);
    assertThat(a.survey()).containsExactly("stale /file");
  }

  @Test
  void noFlippedBitRaisesAnAlarm() throws Exception {
    try (Keys keys = new Keys(Mode.SEALED, folder)) {
      Path vault = keys.newVault(folder.resolve("flipped"));
      a.close();
      a.tree = Tree.open(vault, keys.format, _ -> {});
      Map<String, String> tree = fill(a, 40);
      a.close();
      Path index = folder.resolve("flipped.local/ledger.db");
      byte[] sound = Files.readAllBytes(index);
      Random random = new Random(12);
      for (int round = 0; round < 60; round++) {
        byte[] bytes = sound.clone();
        int at = random.nextInt(bytes.length);
        while (bytes[at] == 0) { // Most of a page is unused.
          at = random.nextInt(bytes.length);
        }
        bytes[at] ^= (byte) (1 << random.nextInt(8));
        Files.write(index, bytes);
        try (Tree opened = Tree.open(vault, keys.format, a.reported::add)) {
          assertThat(opened.describe()).as("byte %d", at).isEqualTo(tree);
          assertThat(opened.fs().verifier().orElseThrow().survey()).as("byte %d", at).isEmpty();
        }
      }
    }
    assertThat(a.reported).hasSizeGreaterThan(30).allMatch(e -> e.getMessage().contains(REBUILT));
  }

  @ParameterizedTest
  @ValueSource(strings = {"entries", "holders"}) // Met by a read, and by the group's saving.
  void damageThatShowsInMidUseLosesNoChange(String table) throws Exception {
    fill(a, 10);
    a.close();
    sql(a, table.equals("holders") ? "DROP TABLE holders" : "UPDATE entries SET v = v || x'00'");
    a.unlock().tree.write("new", TWO);
    a.tree.rename("new", "newer");
    a.tree.overwrite("d0/f0", TWO);
    Map<String, String> tree = a.tree.describe();
    a.tree.fs().flush();

    assertThat(a.reported).singleElement().asString().contains(REBUILT);
    a.tree.fs().prepareToServe();
    assertThat(a.unlock().check()).isEmpty();
    try (Computer b = a.another(folder.resolve("b"))) {
      assertThat(b.tree.describe()).isEqualTo(tree);
      assertThat(b.check()).isEmpty();
    }
    assertThat(a.reported).hasSize(1);
  }

  @Test
  void aCheckpointIsNeverMadeOfADamagedIndex() throws Exception {
    Map<String, String> tree = fill(a, 10);
    a.close();
    sql(a, "UPDATE entries SET v = x'00' WHERE k = (SELECT max(k) FROM entries)");
    Parts.journal(a.unlock().tree.fs()).acceptLosses();
    a.tree.fs().flush();

    assertThat(a.reported).singleElement().asString().contains(REBUILT);
    assertThat(checkpoints(a))
        .singleElement()
        .satisfies(one -> assertThat(one.body().heads()).hasSize(tree.size()));
  }

  @Test
  void devicesCatchUpWithMoreThanTheirMemoryHolds() throws Exception {
    try (var _ = SmallLimits.of(1 << 24, 20_000, 8);
        Computer b = a.another(folder.resolve("b"))) {
      fill(a, 60);
      b.pull(a);
      assertThat(b.check()).isEmpty();
      b.close();

      a.tree.removeAll("d1");
      a.tree.rename("d2", "moved");
      a.tree.overwrite("d0/f0", TWO);

      keepOnlyACheckpoint(a);
      b.pull(a);
      Snapshot home = Snapshot.of(b.home);
      b.tree = new Tree(b.locked().unlock(Computer.PASSWORD, true, b.reported::add));
      assertThat(b.tree.describe()).isEqualTo(a.tree.describe());
      assertThat(b.survey()).isEmpty();
      b.close();
      assertThat(Snapshot.of(b.home)).as("a reader changes nothing").isEqualTo(home);

      assertThat(b.unlock().tree.describe()).isEqualTo(a.tree.describe());
      assertThat(b.check()).isEmpty();
      assertThat(b.reported).isEmpty();
    }
  }

  @Test
  void whatADeviceHasOnlyReadIsSavedOnceItIsMuch() throws Exception {
    try (var _ = SmallLimits.of(1 << 24, 20_000, 8);
        Computer b = a.another(folder.resolve("b"))) {
      fill(a, 30);
      b.pull(a);
      b.tree.describe();
      byte[] older = a.storedBytes("d0/f0");
      a.tree.overwrite("d0/f0", TWO);
      fill(a, "more", 30);
      b.pull(a);
      b.tree.describe();

      // As another process sees it, or the next after a crash.
      Snapshot.put(b.stored("d0/f0"), older);
      try (Tree reader = new Tree(b.locked().unlock(Computer.PASSWORD, true, _ -> {}))) {
        assertThatThrownBy(() -> reader.read("d0/f0")).hasMessageContaining("older version");
      }
    }
  }

  @Test
  void itRemembersOnlySoManyReplacedVersions() throws Exception {
    Journal journal = Parts.journal(a.tree.fs());
    Key key = new Key("", "large.c9r");
    long[] starts = LongStream.range(0, 60_000).toArray();
    Version last = null;
    for (int round = 0; round < 4; round++) {
      long[] marks = LongStream.range(round * 60_000L, (round + 1) * 60_000L).toArray();
      Version next = new Version(FileKind.CONTENTS, 1, 60_000L * Version.BLOCK, starts, marks, "");
      journal.record(Change.Action.WRITE, key, last, next, null);
      journal.cut().write();
      last = next;
    }
    a.close();

    try (var connection = DriverManager.getConnection("jdbc:sqlite:" + index(a));
        var run = connection.createStatement();
        var count = run.executeQuery("SELECT count(*) FROM retired")) {
      assertThat(count.getInt(1)).isEqualTo(100_000);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 0x20})
  void aDamagedKeyDoesNotMakeItsFileAStranger(int bit) throws Exception {
    fill(a, 30);
    String name = a.stored("file").getFileName().toString();
    a.close();
    byte[] bytes = Files.readAllBytes(index(a));
    String text = new String(bytes, ISO_8859_1);
    for (int at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
      bytes[at] ^= (byte) bit;
    }
    Files.write(index(a), bytes);

    assertThat(a.unlock().tree.read("file")).isEqualTo(ONE);
    assertThat(a.reported).singleElement().asString().contains(REBUILT);
  }

  @Test
  void aBackupDoesNotTakeOverWhileTheIndexIsDamagedAndTheVaultAway() throws Exception {
    Path backup = Files.createDirectory(folder.resolve("backup"));
    a.snapshot().restoreTo(backup);
    a.tree.overwrite("file", TWO);
    a.close();
    Files.move(a.vault, folder.resolve("unplugged"));
    Files.writeString(index(a), "damaged!", StandardOpenOption.WRITE);
    a.vault = backup;

    assertThatThrownBy(a::unlock).hasMessageContaining("is a copy");
  }

  @Test
  void aRebuildingThatMeetsAGapServesTheFilesAndNamesTheGap() throws Exception {
    a.tree.fs().flush();
    String first = a.verifier().chains().segments().getFirst().envelope().fileName();
    Map<String, String> tree = fill(a, 3);
    a.close();
    Files.delete(a.vault.resolve("journal").resolve(first));
    Files.delete(index(a));

    assertThat(a.unlock().tree.describe()).isEqualTo(tree);
    assertThat(a.survey()).contains("incomplete-journal /");
  }

  @Test
  void whatIsSavedDoesNotStayInTheLogWhereDamageWouldDropIt() throws Exception {
    a.tree.fs().flush();

    assertThat(index(a).resolveSibling("ledger.db-wal")).isEmptyFile();
  }

  @Test
  void itHoldsNoPlainName() throws Exception {
    a.tree.mkdir("Tax returns");
    a.tree.write("Tax returns/salary.pdf", ONE);
    a.tree.rename("Tax returns/salary.pdf", "divorce.pdf");
    a.close();

    assertThat(Files.readString(index(a), ISO_8859_1))
        .contains(".c9r")
        .doesNotContain("Tax", "salary", "divorce");
  }

  @Test
  void anIndexOfALaterFormatIsRefusedAndLeft() throws Exception {
    a.close();
    sql(a, "PRAGMA user_version = 2");
    Snapshot before = Snapshot.of(folder);

    assertThatThrownBy(a::unlock).hasMessageContaining("newer format");
    assertThat(Snapshot.of(folder)).isEqualTo(before);
  }

  @Test
  void aDamagedMarkCostsNoKnowledge() throws Exception {
    a.close();
    Files.writeString(
        index(a).resolveSibling("ledger"), "junk".repeat(9), StandardOpenOption.APPEND);

    assertThat(a.unlock().check()).isEmpty();
    assertThat(Parts.journal(a.tree.fs()).isAlone()).isTrue();
    assertThat(a.reported).isEmpty();
  }

  private static Map<String, String> fill(Computer on, int files) throws IOException {
    return fill(on, "d", files);
  }

  private static Map<String, String> fill(Computer on, String prefix, int files)
      throws IOException {
    for (int file = 0; file < files; file++) {
      if (file < 3) {
        on.tree.mkdir(prefix + file);
      }
      on.tree.write(prefix + file % 3 + "/f" + file, Tree.random(file % 5));
    }
    on.tree.fs().flush();
    return on.tree.describe();
  }

  private static List<Chains.Segment> checkpoints(Computer on) throws IOException {
    return on.verifier().chains().segments().stream()
        .filter(segment -> segment.envelope().checkpoint())
        .toList();
  }

  /** As when the segments before it have been pruned. */
  private static void keepOnlyACheckpoint(Computer on) throws IOException {
    on.tree.fs().flush();
    for (var segment : on.verifier().chains().segments()) {
      Files.delete(on.vault.resolve("journal").resolve(segment.envelope().fileName()));
    }
    on.verifier().accept("");
  }

  private static void sql(Computer on, String statement) throws Exception {
    try (var connection = DriverManager.getConnection("jdbc:sqlite:" + index(on));
        var run = connection.createStatement()) {
      run.executeUpdate(statement);
    }
  }

  private static Path index(Computer on) throws IOException {
    try (Stream<Path> files = Files.walk(on.home)) {
      return files
          .filter(file -> file.endsWith("ledger"))
          .findAny()
          .get()
          .resolveSibling("ledger.db");
    }
  }
}
