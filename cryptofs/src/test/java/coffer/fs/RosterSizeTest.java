package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.sgx.Protection;
import coffer.sgx.Request;
import coffer.sgx.RosterRecord;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whatever a member has put in the roster, the vault can be read and that member revoked. */
class RosterSizeTest {
  private static final byte[] ONE = Tree.random(1);

  @TempDir Path folder;
  private Computer a;

  @BeforeEach
  void create() throws Exception {
    a = Computer.first(folder.resolve("a"));
    a.tree.write("file", ONE);
  }

  @AfterEach
  void lock() throws IOException {
    a.close();
  }

  @Test
  void aReplacedKeyUsesUpNoRoom() throws Exception {
    Forger thief = new Forger(a);
    a.replaceRecoveryKey();
    thief.pad(a.vault, 70);
    thief.fork(a.vault, 800);

    try (Computer b = approved("b");
        Computer c = a.another(folder.resolve("c"))) {
      a.revoke(c);
      b.take(a);
      b.unlock().tree.write("more", ONE);
      assertThat(b.tree.read("file")).isEqualTo(ONE);
      assertThat(b.alerts()).isEmpty();
      assertThat(
              b.locked().devices().roster().records().stream()
                  .mapToInt(RosterRecord::sizeInRoster)
                  .sum())
          .isLessThan(300 << 10);
    }
  }

  @Test
  void paddingThatAnHonestRecordHasBuiltOnStillOpens() throws Exception {
    new Forger(a).pad(a.vault, 33);
    try (Computer b = approved("b")) {
      a.replaceRecoveryKey();
      try (Computer c = a.another(folder.resolve("c"))) {
        b.take(a);
        assertThat(b.unlock().tree.describe()).isEqualTo(c.tree.describe()).hasSize(1);
        b.tree.write("more", ONE);
      }
    }
  }

  @Test
  void aMemberThatFloodsItStopsTheWritingUntilItIsRevoked() throws Exception {
    Forger thief = new Forger(a);
    a.close();
    thief.pad(a.vault, 70);
    thief.fork(a.vault, 800);

    assertThat(a.unlock().tree.read("file")).isEqualTo(ONE);
    assertThatThrownBy(() -> a.tree.write("more", ONE)).hasMessageContaining("Read-only");
    assertThat(a.alerts()).containsExactly("unreadable-roster /");
    assertThatThrownBy(() -> approved("b")).hasMessageContaining("no room for more");

    a.replaceRecoveryKey();
    a.tree.write("more", ONE);
    assertThat(a.alerts()).isEmpty();
  }

  private Computer approved(String name) throws Exception {
    Computer next = new Computer(folder.resolve(name));
    next.pull(a);
    Request request = next.locked().devices().request(name, Protection.SOFTWARE, Computer.PASSWORD);
    a.locked().devices().approve(request, Computer.PASSWORD);
    return next;
  }
}
