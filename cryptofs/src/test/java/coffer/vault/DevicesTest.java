package coffer.vault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.fs.Tree;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sgx.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Computers that each have their own home, and their own copy of one vault. */
class DevicesTest {
  private static final Password PASSWORD = new Password("secret");
  private static final byte[] BYTES = Tree.random(100);

  @TempDir Path folder;
  private final List<String> words = new ArrayList<>();
  private Computer a;
  private Computer b;

  private final class Computer {
    final Path copy;
    final DeviceHome home;

    Computer(String name) {
      copy = folder.resolve(name + "-vault");
      home = DeviceHome.under(folder.resolve(name));
    }

    SealedVault vault() throws VaultException {
      return (SealedVault) Vault.at(copy, home);
    }

    Devices devices() throws VaultException {
      return vault().devices();
    }

    Computer admit(String other) throws Exception {
      Computer next = new Computer(other);
      next.pull(this);
      Request request = next.devices().request(other, Protection.SOFTWARE, PASSWORD);
      pull(next);
      devices().approve(devices().requestWithCode(request.code()), PASSWORD);
      next.pull(this);
      return next;
    }

    void revoke(String nameOrId) throws VaultException {
      devices().revoke(devices().revocable(nameOrId), PASSWORD);
    }

    Tree unlock(boolean readOnly) throws VaultException {
      return new Tree(vault().unlock(PASSWORD, readOnly, _ -> {}));
    }

    void write(String file) throws Exception {
      try (Tree tree = unlock(false)) {
        tree.write(file, BYTES);
      }
    }

    void pull(Computer from) throws IOException {
      try (Stream<Path> all = Files.walk(from.copy)) {
        for (Path source : all.toList()) {
          Path target = copy.resolve(from.copy.relativize(source));
          if (!Files.isDirectory(target)) {
            Files.copy(source, target, StandardCopyOption.REPLACE_EXISTING);
          }
        }
      }
    }

    List<Path> records() throws IOException {
      return SafeFiles.list(copy.resolve("roster"));
    }
  }

  @BeforeEach
  void twoDevices() throws Exception {
    a = new Computer("a");
    SealedVault.create(
        a.copy, a.home, Protection.SOFTWARE, PASSWORD, key -> words.addAll(key.words()));
    b = a.admit("b");
  }

  @Test
  void offlineChangesConvergeAndLoseNoKey() throws Exception {
    Computer c = a.admit("c");
    b.pull(a);
    a.revoke("c");
    a.write("from a");
    Computer d = b.admit("d");
    words.clear();
    b.devices().replaceRecoveryKey(PASSWORD, key -> words.addAll(key.words()));
    b.write("from b");

    a.pull(b);
    b.pull(a);
    a.write("later");
    b.write("later too");
    for (Computer each : List.of(a, b, c, d)) {
      each.pull(each.equals(a) ? b : a);
      assertThat(each.devices().roster().members()).isEqualTo(a.devices().roster().members());
    }

    int settled = d.records().size();
    for (Computer each : List.of(d, recovered(a))) {
      try (Tree tree = each.unlock(false)) {
        assertThat(tree.describe().values()).hasSize(4).containsOnly(Tree.file(BYTES));
      }
    }
    assertThat(d.records()).hasSize(settled);
    try (Tree tree = c.unlock(true)) {
      for (String file : List.of("from a", "later", "later too")) {
        assertThatThrownBy(() -> tree.read(file)).hasMessageContaining("lacks the file's key");
      }
    }
  }

  @Test
  void whomARevokedDeviceApprovesStaysOut() throws Exception {
    a.revoke("b");
    Computer accomplice = b.admit("accomplice");
    a.pull(b);
    a.write("secret");
    accomplice.pull(a);

    assertThat(a.devices().roster().members())
        .filteredOn(member -> member.name().equals("accomplice"))
        .extracting(Member::state)
        .containsExactly(Member.State.VOID);
    assertThatThrownBy(() -> accomplice.unlock(false)).hasMessageContaining("has been revoked");
    try (Tree tree = accomplice.unlock(true)) {
      assertThatThrownBy(() -> tree.read("secret")).hasMessageContaining("lacks the file's key");
    }
  }

  @Test
  void aLostRevocationComesBackAndAForgedRecordIsNeverKept() throws Exception {
    List<Path> before = a.records();
    try (Tree tree = a.unlock(false)) {
      a.revoke("b");
      Path revocation =
          a.records().stream().filter(p -> !before.contains(p)).findAny().orElseThrow();
      byte[] forged = Files.readAllBytes(revocation);
      forged[forged.length - 1] ^= 1;
      Files.write(b.copy.resolve("roster/forged.rec"), forged);
      assertThat(b.devices().enrolment()).isEqualTo(Enrolment.ENROLLED);
      assertThat(b.vault().keys().orElseThrow().cache().read()).hasSize(before.size());

      for (Path record : a.records()) {
        Files.delete(record);
      }
      tree.write("secret", BYTES);
      assertThat(a.records()).containsAll(before).contains(revocation);
    }

    Files.move(a.copy.resolve("roster"), a.copy.resolve("roster (1)"));
    b.pull(a);
    assertThat(b.devices().enrolment()).isEqualTo(Enrolment.REVOKED);
    try (Tree tree = b.unlock(true)) {
      assertThatThrownBy(() -> tree.read("secret")).hasMessageContaining("lacks the file's key");
    }
  }

  @Test
  void devicesThatRevokeEachOtherLeaveAllToTheRecoveryKey() throws Exception {
    a.revoke("b");
    a.write("from a");
    b.revoke(a.devices().self().orElseThrow());
    b.write("from b");
    a.pull(b);

    assertThat(a.devices().enrolment()).isEqualTo(Enrolment.REVOKED);
    assertThatThrownBy(a.devices()::checkMayRequest).hasMessageContaining("coffer recover");
    try (Tree tree = recovered(a).unlock(false)) {
      tree.write("after", BYTES);
      assertThat(tree.describe().values()).hasSize(3).containsOnly(Tree.file(BYTES));
    }
  }

  private Computer recovered(Computer from) throws Exception {
    Computer fresh = new Computer("fresh");
    fresh.pull(from);
    fresh
        .vault()
        .recover(RecoveryKey.parse(String.join(" ", words)), Protection.SOFTWARE, PASSWORD);
    return fresh;
  }
}
