package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.sgx.Protection;
import coffer.vault.Mode;
import coffer.vault.SafeFiles;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An alert is raised for what is wrong, and stands for as long as that lasts. */
class StandingAlertsTest extends WithOneComputer {
  @Test
  void anAlertOutlastsLockingAndEndsWithItsCause() throws Exception {
    byte[] old = a.storedBytes("file");
    a.tree.overwrite("file", TWO);
    byte[] honest = a.storedBytes("file");
    Path stored = a.stored("file");
    Snapshot.put(stored, old);
    assertThatThrownBy(() -> a.tree.read("file")).hasMessageContaining("older version");

    assertThat(a.unlock().alerts()).containsExactly("stale /file");
    a.close();
    assertThat(a.locked().alerts()).singleElement().asString().contains("stale", "path=?");

    Snapshot.put(stored, honest);
    assertThat(a.unlock().alerts()).isEmpty();
    assertThat(a.locked().alerts()).isEmpty();
  }

  @Test
  void anAlertOutlastsTheLossOfItsFolderAndAFaultOfTheJournalTheNextStatus() throws Exception {
    a.tree.mkdir("folder");
    a.tree.write("folder/file", ONE);
    Snapshot whole = a.snapshot();
    Files.delete(a.stored("folder/file"));
    Path segment = SafeFiles.list(a.vault.resolve("journal")).getFirst();
    Bits.flip(segment, (int) Files.size(segment) - 1);
    assertThat(a.survey()).contains("incomplete-journal /", "missing /folder/file");

    MoreFiles.deleteRecursively(a.stored("folder"));
    assertThat(a.alerts()).contains("incomplete-journal /", "missing /folder/file");
    a.restore(whole);
    assertThat(a.unlock().alerts()).isEmpty();
  }

  @Test
  void aMovedFolderIsFollowedEvenIfACopyTakesItsPlace() throws Exception {
    Snapshot copy = a.snapshot();
    Files.move(a.vault, folder.resolve("moved"));
    assertThat(a.alerts()).isEmpty();
    a.tree.write("since", ONE);
    copy.restoreTo(Files.createDirectory(a.vault));

    assertThat(a.tree.fs().alerts()).singleElement().asString().contains("has been moved");
    assertThat(a.tree.read("since")).isEqualTo(ONE);
  }

  @Test
  void aVersionThatSyncHasDroppedIsAnAlertOnBothDevices() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      a.tree.overwrite("file", TWO);
      b.tree.overwrite("file", Tree.random(3));
      a.take(b); // The later upload wins, and no copy is kept.
      b.pull(a);

      assertThat(a.alerts()).containsExactly("overwritten /file");
      assertThat(a.check()).isEqualTo(b.check()).containsExactly("overwritten /file");
      assertThat(a.verifier().survey().getFirst().problem()).contains("expected the 2 bytes");

      a.verifier().accept("file");
      b.pull(a);
      assertThat(a.alerts()).isEqualTo(b.check()).isEmpty();
      assertThat(a.tree.read("file")).isEqualTo(Tree.random(3));
    }
  }

  @Test
  void aCopyThatArrivesAfterThatAlertOpensThoughTheFileHasChangedAgain() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      a.tree.overwrite("file", TWO);
      byte[] ours = a.storedBytes("file");
      b.tree.overwrite("file", Tree.random(3));
      a.take(b);
      assertThat(a.alerts()).containsExactly("overwritten /file");

      a.tree.overwrite("file", Tree.random(4));
      Files.write(Path.of(Client.SYNCTHING.copyOf(a.stored("file").toString())), ours);
      a.tree.fs().rescan();

      assertThat(a.tree.describe().values()).contains(Tree.file(TWO));
      assertThat(a.alerts()).isEmpty();
    }
  }

  @Test
  void aFolderThatIsDeletedIsSaidToBeGoneAndIsTakenUpAgain() throws Exception {
    Snapshot copy = a.snapshot();
    MoreFiles.deleteRecursively(a.vault);
    a.tree.fs().rescan();
    assertThat(a.alerts()).isEqualTo(a.check()).containsExactly("folder-gone /");
    assertThatThrownBy(() -> a.tree.write("new", ONE)).isInstanceOf(IOException.class);

    Files.createDirectory(a.vault);
    a.restore(copy);
    assertThat(a.tree.read("file")).isEqualTo(ONE);
    a.tree.write("new", TWO);
    assertThat(a.alerts()).isEmpty();
    assertThat(a.unlock().tree.read("new")).isEqualTo(TWO);
    assertThat(a.check()).isEmpty();
    assertThat(a.reported).noneMatch(report -> report.getMessage().contains("put back"));
  }

  @ParameterizedTest
  @EnumSource
  void aFolderInTheTrashTakesNoWrites(Mode mode) throws Exception {
    try (Scratch scratch = new Scratch(mode)) {
      CryptoFileSystem fs = scratch.tree.fs();
      Path trash = Files.createDirectories(scratch.vault().resolveSibling(".Trash-1000/files"));
      Path trashed = Files.move(scratch.vault(), trash.resolve("vault"));
      assertThat(fs.alerts()).singleElement().asString().contains("folder-gone", "in the trash");
      assertThatThrownBy(() -> scratch.tree.write("new", ONE)).hasMessageContaining("Read-only");

      Files.move(trashed, scratch.vault());
      assertThat(fs.alerts()).isEmpty();
      scratch.tree.write("new", ONE);
    }
  }

  @Test
  void theCopyThatADeviceHasJoinedInStaysTheOneThatItWrites() throws Exception {
    Path backup = Files.createDirectory(folder.resolve("backup"));
    a.snapshot().restoreTo(backup);
    try (Computer b = new Computer(folder.resolve("b"))) {
      b.pull(a);
      b.locked().recover(a.recoveryKey(), Protection.SOFTWARE, Computer.PASSWORD);
      Path live = b.vault;

      b.vault = backup;
      assertThatThrownBy(b::unlock).hasMessageContaining("is a copy");
      b.vault = live;
      b.unlock().tree.write("new", ONE);
    }
  }
}
