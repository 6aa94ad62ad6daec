package coffer.vault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.fs.DamageException;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.vault.VaultException.Reason;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.cryptomator.cryptolib.api.CryptorProvider.Scheme;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyFileConflictsTest {
  private final List<DamageException> reported = new CopyOnWriteArrayList<>();
  @TempDir private Path scratch;
  private Oracle oracle;

  @BeforeEach
  void create() throws Exception {
    oracle = new Oracle(scratch.resolve("vault"), "ann");
    oracle.create(Scheme.SIV_GCM, 220);
  }

  @Test
  void eitherNewPasswordOpensUntilPasswdLeavesOneAndAStrangersKeyIsKept() throws Exception {
    byte[] anns = Files.readAllBytes(oracle.keyFile());
    vault().changePassword(new Password("ann"), new Password("bob"));
    Path copy = Files.write(oracle.vault().resolve("masterkey (Anns Konflikt).cryptomator"), anns);
    Oracle stranger = new Oracle(scratch.resolve("other"), "eve");
    stranger.create(Scheme.SIV_GCM, 220);
    Path foreign = Files.copy(stranger.keyFile(), copy.resolveSibling("masterkey-PC.cryptomator"));

    unlock("ann");
    assertThat(reported)
        .allMatch(report -> report.category() == DamageException.Category.CONFLICT)
        .extracting(report -> oracle.vault().resolve(report.storedPath()))
        .containsExactly(copy, foreign);
    assertRefused("eve");

    vault().changePassword(new Password("bob"), new Password("both"));
    assertRefused("ann");
    assertThat(copy).doesNotExist();
    assertThat(foreign).exists();
  }

  @Test
  void passwdAndRecoverLeaveNoBackupForAnEarlierPasswordOrNameIt() throws Exception {
    byte[] first = Files.readAllBytes(oracle.keyFile());
    RecoveryKey words = ((CryptomatorVault) vault()).recoveryKey(new Password("ann"));
    vault().changePassword(new Password("ann"), new Password("bob"));
    assertThat(vault().olderKeyFiles()).isEmpty();
    Path own = Files.write(oracle.vault().resolve("in case.json"), first);
    Path versions = Files.createDirectory(oracle.vault().resolve(".stversions"));
    Path kept = Files.write(versions.resolve("masterkey~20260101-120000.cryptomator"), first);
    Files.createFile(oracle.vault().resolve("masterkey.cryptomator.00000000.bkup"));

    for (boolean recovering : new boolean[] {false, true}) {
      List<Path> older = new ArrayList<>();
      for (String end : List.of(".bkup", ".0A1B2C3D.bkup", ".0A1B2C3D (1).bkup", "~", ".partial")) {
        older.add(Files.write(oracle.vault().resolve("masterkey.cryptomator" + end), first));
      }
      for (int i = 0; i < 10; i++) {
        older.add(Files.write(oracle.vault().resolve("masterkey (" + i + ").cryptomator"), first));
      }
      if (recovering) {
        vault().recover(words, Protection.SOFTWARE, new Password("dan"));
      } else {
        vault().changePassword(new Password("bob"), new Password("cat"));
      }
      assertThat(older).noneMatch(Files::exists);
      assertThat(vault().olderKeyFiles()).containsExactly(own, kept);
    }
    byte[] current = Files.readAllBytes(oracle.keyFile());
    assertThat(SafeFiles.list(oracle.vault()))
        .filteredOn(file -> file.toString().endsWith(".bkup"))
        .anySatisfy(backup -> assertThat(backup).hasBinaryContent(current));
    unlock("dan");
  }

  @Test
  void copiesStandInForOriginalsThatAClientRenamed() throws Exception {
    for (String name : List.of("masterkey.cryptomator", "vault.cryptomator")) {
      Path original = oracle.vault().resolve(name);
      Files.writeString(original.resolveSibling(name + "..path1.partial"), "{");
      Files.move(original, original.resolveSibling(name + "..path2"));
    }
    unlock("ann");
    assertThat(reported).hasSize(2);
  }

  private void assertRefused(String password) {
    assertThatThrownBy(() -> unlock(password))
        .isInstanceOfSatisfying(
            VaultException.class, e -> assertThat(e.reason()).isEqualTo(Reason.WRONG_SECRET));
  }

  private void unlock(String password) throws Exception {
    vault().unlock(new Password(password), true, reported::add).close();
  }

  private Vault vault() throws VaultException {
    return Vault.at(oracle.vault(), DeviceHome.under(scratch.resolve("home")));
  }
}
