package coffer.fs;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.sgx.Protection;
import coffer.sgx.Request;
import coffer.sgx.RosterRecord;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Whatever a member has put in the roster, the vault can be read and that member revoked. */
@Tag("slow")
class RosterSizeTest extends WithOneComputer {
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

  @Test
  void keysThatADeviceMayHaveWrittenUnderOutlastTheirAuthorsRevocation() throws Exception {
    try (Computer c = approved("c")) {
      c.take(a);
      new Forger(a).claimEpochs(c.vault, 100);
      List<RosterRecord> seen = c.locked().devices().roster().records();
      a.replaceRecoveryKey();
      c.take(a);

      assertThat(c.locked().devices().roster().records()).containsAll(seen);
    }
  }

  @Test
  void aRevocationIsFoundEvenIfItsParentIsCrowdedOutOfAnEarlierBatch() throws Exception {
    Forger thief = new Forger(a);
    approved("b").close();
    long parent = sizes().getLast();
    a.replaceRecoveryKey();
    assertThat(sizes().getLast()).isGreaterThan(parent + 1);
    thief.fork(a.vault, 900);
    for (int i = 0; i < 4100; i++) {
      ByteBuffer filler =
          ByteBuffer.allocate((int) parent + 1).put("COFFER\1\20".getBytes(US_ASCII));
      Files.write(a.vault.resolve("roster/" + i), filler.putInt(0).putInt(i).array());
    }

    try (Computer c = a.another(folder.resolve("c"))) {
      c.tree.write("more", ONE);
    }
  }

  private List<Long> sizes() throws IOException {
    try (var files = Files.list(a.vault.resolve("roster"))) {
      return files.map(file -> file.toFile().length()).sorted().toList();
    }
  }

  private Computer approved(String name) throws Exception {
    Computer next = new Computer(folder.resolve(name));
    next.pull(a);
    Request request = next.locked().devices().request(name, Protection.SOFTWARE, Computer.PASSWORD);
    a.locked().devices().approve(request, Computer.PASSWORD);
    return next;
  }
}
