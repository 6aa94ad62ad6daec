package coffer.fs;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.sgx.Protection;
import com.google.common.hash.Hashing;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** What an unlocked vault does and says around a revocation. */
class RevokingTest extends WithOneComputer {
  @Test
  void nothingIsWrittenWhileNoRecoveryKeyCouldOpenIt() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      a.replaceRecoveryKey();
      b.revoke(a);
      b.take(a);
      b.unlock();

      assertThatThrownBy(() -> b.tree.write("new", ONE)).hasMessageContaining("Read-only");
      assertThat(b.alerts()).isEqualTo(b.check()).containsExactly("no-recovery-key /");

      b.replaceRecoveryKey();
      b.tree.write("new", TWO);
      assertThat(b.alerts()).isEqualTo(b.check()).isEmpty();
      try (Computer c = b.another(folder.resolve("c"))) {
        assertThat(c.tree.read("new")).isEqualTo(TWO);
      }
    }
  }

  @Test
  void aSegmentIsJudgedByTheRosterThatCameWithIt() throws Exception {
    try (Computer b = new Computer(folder.resolve("b"))) {
      b.pull(a);
      b.locked().recover(a.recoveryKey(), "b", Protection.SOFTWARE, Computer.PASSWORD);
      b.unlock().tree.write("new", TWO);
      b.tree.chmod("new", 0755);
      Snapshot all = b.snapshot();
      a.awaitRoster();
      a.tree.fs().rescan(); // It would go by this look at the roster for a while.

      a.restore(all);

      assertThat(a.tree.attributes("new")).startsWith("755 ");
      assertThat(a.alerts()).isEmpty();
    }
  }

  @Test
  void nothingIsWrittenWhileTheRosterCannotBeRead() throws Exception {
    try (Computer b = a.another(folder.resolve("b"));
        Computer c = a.another(folder.resolve("c"));
        FileHandle open = a.tree.find("file").node().open(true, false)) {
      b.pull(a);
      b.revoke(c);
      byte[] later = "COFFER\2\20\0\0\0\0".getBytes(US_ASCII);
      Path planted =
          Files.write(
              a.vault.resolve("roster/" + Hashing.sha256().hashBytes(later) + ".rec"), later);
      a.take(b);
      a.awaitRoster();

      assertThatThrownBy(() -> a.tree.write("new", ONE)).hasMessageContaining("Read-only");
      assertThatThrownBy(() -> open.write(0, ByteBuffer.wrap(TWO)))
          .hasMessageContaining("Read-only");
      assertThat(a.tree.fs().alerts())
          .singleElement()
          .asString()
          .contains("unreadable-roster", "newer format");

      Files.delete(planted);
      a.awaitRoster();
      a.tree.write("new", TWO);
      c.take(a);
      assertThatThrownBy(() -> c.tree.read("new")).hasMessageContaining("lacks the file's key");
      assertThat(c.alerts()).containsExactly("revoked /");
      assertThat(c.check()).containsExactly("revoked /", "unknown-key /new");
    }
  }

  @Test
  void aRevokedDevicesLastWorkOpensUnderItsNameAndIsAcceptedByItself() throws Exception {
    a.tree.write("renamed", ONE);
    a.tree.mkdir("folder");
    a.tree.write("folder/deleted", ONE);
    a.tree.write("stale", ONE);
    byte[] old = a.storedBytes("stale");
    a.tree.overwrite("stale", TWO);
    Path stale = a.stored("stale");
    a.close();
    try (Computer laptop = a.another(folder.resolve("laptop"))) {
      Snapshot base = a.snapshot();
      laptop.tree.overwrite("file", TWO);
      laptop.tree.write("new", TWO);
      laptop.tree.rename("renamed", "moved");
      laptop.tree.removeAll("folder");
      a.revoke(laptop);
      a.restore(Client.DROPBOX.merge(base, a.snapshot(), laptop.snapshot()));

      assertThat(a.unlock().tree.describe()).isEqualTo(laptop.tree.describe());
      assertThat(a.tree.fs().alerts())
          .allMatch(alert -> alert.kind() == Alert.Kind.UNCONFIRMED)
          .allMatch(alert -> alert.problem().contains("unconfirmed work of laptop"))
          .extracting(Alert::path)
          .containsExactly("/file", "/folder", "/moved", "/new", "/renamed");

      Snapshot.put(stale, old);
      Files.delete(a.stored("file")); // The laptop has only edited it.
      assertThat(a.verifier().acceptWorkOf(laptop.id())).hasSize(4);
      assertThat(a.unlock().check()).containsExactly("missing /file", "stale /stale");
    }
  }
}
