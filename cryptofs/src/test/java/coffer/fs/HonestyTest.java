package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.vault.Devices;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Things that people really do, and that must raise no alarm. */
class HonestyTest extends WithOneComputer {
  @Test
  void dataAndItsRecordMayEachBeLate() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      Lie.write(a.tree, "large");
      b.pull(a);
      b.tree.describe();
      a.tree.overwrite("file", TWO);
      a.tree.write("new", ONE);
      try (FileHandle file = a.tree.find("large").node().open(true, false)) {
        file.write(40_000, ByteBuffer.wrap(TWO)); // Its header, size and last block stay.
      }
      Snapshot before = b.snapshot();
      Map<String, String> old = b.tree.describe();

      deliver(a.snapshot(), b, path -> !path.startsWith("journal"));
      assertThat(b.tree.describe()).isEqualTo(a.tree.describe());
      assertThat(b.survey())
          .containsExactly("unconfirmed /file", "unconfirmed /large", "unconfirmed /new");
      b.restore(before);
      deliver(a.snapshot(), b, path -> path.startsWith("journal"));
      assertThat(b.tree.describe()).isEqualTo(old);
      assertThat(b.survey()).containsExactly("pending /file", "pending /large", "pending /new");
      assertThat(b.verifier().alerts()).as("too young for a warning").isEmpty();

      b.pull(a);
      assertQuiet(b);
    }
  }

  @Test
  void aFileThatWasOpenedBeforeItsRecordCameStaysReadableWhenSyncReplacesIt() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      a.tree.write("small", new byte[100_000]);
      a.tree.write("large", new byte[3 << 20]);
      b.pull(a);
      b.tree.describe();
      editBoth(1);
      deliver(a.snapshot(), b, path -> !path.startsWith("journal"));
      try (FileHandle small = b.tree.find("small").node().open(false, false);
          FileHandle large = b.tree.find("large").node().open(false, false)) {
        editBoth(2);
        for (String name : List.of("small", "large")) {
          Path arriving = Files.write(b.vault.resolve("arriving"), a.storedBytes(name));
          Files.move(arriving, b.stored(name), StandardCopyOption.ATOMIC_MOVE);
        }
        assertThat(large.read(40_000, 1).get()).isEqualTo((byte) 1);

        b.pull(a);
        assertThat(b.tree.describe()).isEqualTo(a.tree.describe());
        assertThat(small.read(40_000, 1).get()).isEqualTo((byte) 1);
      }
      assertQuiet(b);
    }
  }

  /** Headers, sizes and last blocks stay. */
  private void editBoth(int value) throws IOException {
    for (String name : List.of("small", "large")) {
      try (FileHandle file = a.tree.find(name).node().open(true, false)) {
        file.write(40_000, ByteBuffer.wrap(new byte[] {(byte) value}));
      }
    }
  }

  @Test
  void aFolderMayBeMovedOntoItsOwnHiddenEntryWhileAnotherDeviceTakesThatName() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      a.tree.mkdir("folder");
      b.pull(a);
      Snapshot base = a.snapshot();
      a.tree.rename("folder", "x");
      b.tree.rename("folder", "y");
      base = merge(base, b);
      String shown = a.tree.list("").contains("x") ? "x" : "y";
      String hidden = shown.equals("x") ? "y" : "x";

      a.tree.write(hidden, ONE);
      b.tree.rename(shown, hidden);
      merge(base, b);
      assertThat(a.survey()).isEqualTo(b.survey()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFolderRenamedAndRenamedBackMayLoseInEitherOrderOfTheRecords(boolean rivalFirst)
      throws Exception {
    try (Computer b = a.another(folder.resolve("b"));
        Computer c = a.another(folder.resolve("c"))) {
      a.tree.mkdir("x");
      a.tree.mkdir("rival");
      a.tree.write("rival/inside", ONE);
      Snapshot base = a.snapshot();
      for (Computer other : List.of(b, c)) {
        other.restore(base);
        assertQuiet(other);
      }
      a.tree.rename("x", "y");
      Snapshot away = a.snapshot();
      a.tree.rename("y", "x"); // To a client that goes by contents, nothing has happened.
      b.tree.rename("rival", "x");
      Snapshot rival = b.snapshot();

      for (Snapshot next : rivalFirst ? List.of(rival, away) : List.of(away, rival)) {
        Map<String, ByteBuffer> files = new TreeMap<>(c.snapshot().files());
        files.putAll(Maps.filterKeys(next.files(), path -> path.startsWith("journal")));
        c.restore(new Snapshot(files));
      }
      c.restore(merge(base, b));

      assertThat(c.tree.read("x/inside")).isEqualTo(ONE);
      assertThat(c.survey()).isEmpty();
    }
  }

  @Test
  void aConflictCopyThatOneDeviceDeletesAndAnotherKeepsIsServedBeforeItsRecord() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      Snapshot base = a.snapshot();
      b.restore(base);
      a.tree.overwrite("file", TWO);
      b.tree.overwrite("file", Tree.random(3));
      Snapshot both = merge(base, b);
      String copy = Iterables.find(a.tree.describe().keySet(), name -> !name.equals("file"));
      byte[] kept = b.tree.read(copy);
      a.tree.unlink(copy);
      b.tree.rename(copy, "file");
      byte[] stored = b.storedBytes("file");

      Snapshot.put(a.stored("file"), stored);
      assertThat(a.tree.read("file")).isEqualTo(kept);
      assertThat(a.survey()).containsExactly("misplaced /file");
      merge(both, b);
      assertThat(a.survey()).isEmpty();

      a.tree.overwrite("file", ONE);
      Snapshot.put(a.stored("file"), stored);
      assertThat(a.survey()).containsExactly("stale /file");
    }
  }

  @Test
  void oneSideOfAConflictMayBeRenamedInTheRecordsBeforeItIsOnDisk() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      Snapshot base = a.snapshot();
      b.restore(base);
      a.tree.write("both", ONE);
      b.tree.write("both", TWO);
      Snapshot merged = Client.DRIVE_ON_A_MAC.merge(base, a.snapshot(), b.snapshot());
      a.restore(merged);
      b.restore(merged);
      Computer named = Arrays.equals(a.tree.read("both"), ONE) ? a : b;
      Computer other = named.equals(a) ? b : a;
      byte[] shown = other.tree.read("both");

      named.tree.rename("both", "moved");
      deliver(named.snapshot(), other, path -> path.startsWith("journal"));

      assertThat(other.tree.read("both")).isEqualTo(shown);
      assertThat(other.survey()).containsExactly("pending /both", "pending /moved");
      assertThat(other.reported).allMatch(e -> e.category() == DamageException.Category.CONFLICT);
      other.pull(named);
      assertThat(other.survey()).isEmpty();
    }
  }

  @Test
  void anEditThatCrossesARenameMayComeBeforeItsRecord() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      b.pull(a);
      a.tree.rename("file", "moved");
      a.tree.write("file", TWO);
      try (FileHandle file = b.tree.find("file").node().open(true, false)) {
        file.write(0, ByteBuffer.wrap(TWO));
      }

      Snapshot.put(a.stored("file"), b.storedBytes("file"));
      assertThat(a.survey()).containsExactly("unconfirmed /file");

      Snapshot.put(a.stored("file"), a.storedBytes("moved"));
      assertThat(a.survey()).containsExactly("misplaced /file");
    }
  }

  private Snapshot merge(Snapshot base, Computer b) throws IOException {
    Snapshot merged = Client.RCLONE.merge(base, a.snapshot(), b.snapshot());
    a.restore(merged);
    b.restore(merged);
    return merged;
  }

  @Test
  void aVersionMayBeChangedBeforeItsRecordHasArrived() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      a.tree.write("edited", ONE);
      a.tree.write("deleted", ONE);
      a.tree.write("renamed", ONE);
      Snapshot first = a.snapshot();
      deliver(first, b, path -> !path.startsWith("journal"));
      b.tree.overwrite("edited", TWO);
      b.tree.overwrite("edited", ONE);
      b.tree.unlink("deleted");
      b.tree.rename("renamed", "moved");

      deliver(first, b, path -> path.startsWith("journal"));
      a.pull(b);
      assertQuiet(a, b);
    }
  }

  @Test
  void aClonedDeviceAndARestoredHomeStartStreamsOfTheirOwn() throws Exception {
    a.close();
    Snapshot oldHome = Snapshot.of(a.home);
    try (Computer clone = new Computer(folder.resolve("clone"))) {
      oldHome.restoreTo(Files.createDirectory(clone.home));
      Files.move(a.vault, folder.resolve("away")); // A clone has its vault at the same path.
      Snapshot.of(folder.resolve("away")).restoreTo(clone.vault);
      clone.unlock().tree.write("from the clone", ONE);
      Files.move(folder.resolve("away"), a.vault);
      a.unlock().tree.overwrite("file", TWO);

      Snapshot ofClone = clone.snapshot();
      deliver(a.snapshot(), clone, _ -> true);
      deliver(ofClone, a, path -> !Files.exists(a.vault.resolve(path)));
      assertThat(a.tree.describe()).isEqualTo(clone.tree.describe()).hasSize(2);
      assertQuiet(a, clone);
    }

    a.close();
    oldHome.restoreTo(a.home);
    a.unlock().tree.overwrite("from the clone", TWO);
    assertThat(a.tree.read("file")).isEqualTo(TWO);
    assertQuiet(a.unlock());
  }

  @Test
  void aMovedVaultGoesOnAndABackupOpensReadOnlyUntilItIsAdopted() throws Exception {
    Snapshot old = a.snapshot();
    Path backup = Files.createDirectory(folder.resolve("backup"));
    old.restoreTo(backup);
    a.tree.overwrite("file", TWO);
    a.close();
    Path moved = Files.move(a.vault, folder.resolve("moved"));

    a.vault = backup;
    assertThatThrownBy(a::unlock).hasMessageContaining("is a copy");
    a.tree = new Tree(a.locked().unlock(Computer.PASSWORD, true, a.reported::add));
    assertThat(a.tree.read("file")).isEqualTo(ONE);
    assertQuiet(a);

    a.vault = moved;
    assertThat(a.unlock().tree.read("file")).isEqualTo(TWO);
    assertQuiet(a);
    a.restore(old);
    assertThat(a.survey()).as("it has kept what it knew").containsExactly("rolled-back /");

    a.reported.clear();
    a.vault = backup;
    a.locked().adoptCopy();
    a.unlock().tree.write("more", ONE);
    assertQuiet(a);
  }

  @Test
  void aRevocationKeepsWhatItPinnedAndNoMore() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      a.close();
      b.tree.write("before", ONE);
      a.pull(b);
      Devices devices = a.locked().devices();
      devices.revoke(
          devices.revocable(b.locked().devices().self().orElseThrow()), Computer.PASSWORD);
      b.tree.write("after", ONE);
      deliver(b.snapshot(), a, _ -> true);

      assertThat(a.unlock().survey()).containsExactly("unconfirmed /after");
    }
  }

  @Test
  void theJournalStaysSmallAndALateDeviceCatchesUpFromACheckpoint() throws Exception {
    int edits = Boolean.getBoolean("coffer.long") ? 100_000 : 2_000;
    try (Computer b = a.another(folder.resolve("b"))) {
      a.tree.write("deleted", ONE);
      b.pull(a);
      b.tree.describe();
      byte[] first = b.storedBytes("file");
      a.tree.unlink("deleted");
      Node node = a.tree.find("file").node();
      for (int edit = 0; edit < edits; edit++) {
        try (FileHandle file = node.open(true, false)) {
          file.write(0, ByteBuffer.allocate(4).putInt(0, edit));
        }
        if (edit % (edits / 400) == 0) {
          a.tree.fs().flush();
        }
      }
      Snapshot journal = Snapshot.of(a.vault.resolve("journal"));
      assertThat(journal.files()).hasSizeLessThan(260);
      assertThat(journal.files().values().stream().mapToLong(ByteBuffer::remaining).sum())
          .isLessThan(5 << 20);

      b.pull(a);
      assertThat(b.tree.describe()).isEqualTo(a.tree.describe());
      assertQuiet(a, b);
      Snapshot.put(b.stored("file"), first);
      assertThat(b.survey()).containsExactly("stale /file");
    }

    Snapshot idle = a.snapshot();
    assertQuiet(a.unlock());
    a.close();
    assertThat(a.snapshot()).as("reading records nothing").isEqualTo(idle);
    MoreFiles.deleteRecursively(copies());
    assertQuiet(a.unlock());
  }

  private Path copies() throws Exception {
    String id = a.locked().devices().roster().vaultId();
    return a.home.resolve("data/vaults").resolve(id).resolve("copies");
  }

  /** Adds and replaces some files, and removes none. */
  private static void deliver(Snapshot from, Computer to, Predicate<String> paths)
      throws IOException {
    Map<String, ByteBuffer> files = new TreeMap<>(to.snapshot().files());
    from.files().keySet().stream().filter(paths).forEach(p -> files.put(p, from.files().get(p)));
    to.restore(new Snapshot(files));
  }

  private static void assertQuiet(Computer... computers) throws IOException {
    for (Computer computer : computers) {
      computer.tree.describe();
      assertThat(computer.survey()).isEqualTo(List.of());
      assertThat(computer.reported).isEmpty();
    }
  }
}
