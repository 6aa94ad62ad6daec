package coffer.vault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.fs.Health;
import coffer.fs.Tree;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.cryptomator.cryptolib.api.CryptorProvider.Scheme;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What may lie in a vault's folder, before there is a vault and after. */
class StoredFolderTest {
  private static final Password PASSWORD = new Password("secret");
  private static final String HASH = "0123456789abcdef".repeat(4);
  private static final String[] MARKERS = {
    ".stfolder/syncthing-folder-1a2b3c.txt",
    ".stignore",
    ".dropbox",
    ".sync_0a1b2c3d4e5f.db-wal",
    ".tmp.drivedownload/1234",
    "desktop.ini",
    "Thumbs.db",
    ".DS_Store",
    "Icon\r",
    "lost+found/#12",
    "System Volume Information/WPSettings.dat"
  };

  @TempDir private Path scratch;

  @ParameterizedTest
  @EnumSource(Mode.class)
  void aVaultIsMadeAmongMarkersAndOnlyPlainFilesAreNamed(Mode mode) throws Exception {
    put(MARKERS);
    Vault vault = create(mode);
    assertThat(folder().resolve("README-Coffer.txt")).content().contains("NOT be encrypted");
    String top;
    String entry;
    try (Tree tree = new Tree(vault.unlock(PASSWORD, false, _ -> {}))) {
      tree.mkdir("docs");
      tree.write("docs/" + "long".repeat(60), Tree.random(1));
      tree.write("file", Tree.random(1));
      top = tree.fs().locator().toStored("");
      entry = tree.fs().locator().toStored("file");
    }
    String name = entry.substring(top.length() + 1);
    put(
        "README-Coffer (1).txt",
        "vault (Ann's conflicted copy 2026-01-01).coffer",
        "roster (1)/" + HASH + "-PC.rec",
        "journal/" + HASH + ".sync-conflict-20260101-120000-ABCDEFG.seg",
        "history/anything",
        "evidence/anything",
        "quarantine/20260101-120000-ab12/" + entry,
        "quarantine/b2c893c4-1f00-4e5a-8d11-9d2694e7955d.seg",
        entry.replaceFirst("d", "d (1)"),
        entry + ".conflict1",
        top + "/." + name + ".Xy12Ab",
        top + "/.syncthing." + HASH + ".tmp",
        top + "/.nfs0000000000a1",
        "d/.DS_Store");
    assertThat(plain(vault)).isEmpty();

    put(".env", "taxes.pdf", "journal.txt", "journal 2026/monday.md", "Photos/a", "Photos/b/c");
    put("d/x.txt", "d (1)/y.txt", "roster/list.csv", top + "/deep.odt");
    assertThat(plain(vault))
        .containsExactlyInAnyOrder(
            ".env",
            "taxes.pdf",
            "journal.txt",
            "journal 2026/",
            "Photos/",
            "d/x.txt",
            "d (1)/y.txt",
            "roster/list.csv",
            top + "/deep.odt");
  }

  @Test
  void whatCryptomatorsAppsLeaveIsNoPlainFile() throws Exception {
    new Oracle(folder(), "secret").create(Scheme.SIV_GCM, 220);
    put("IMPORTANT.rtf", "masterkey.cryptomator.0A1B2C3D.bkup", "c/write-access1", "Letter.rtf");
    Files.writeString(folder().resolve("WICHTIG.rtf"), "{\\rtf1 http://docs.cryptomator.org}");

    assertThat(plain(Vault.at(folder(), home()))).containsExactly("Letter.rtf");
  }

  @Test
  void aFolderThatAVaultIsSyncingIntoIsNotEmptyAndAFailureLeavesOnlyMarkers() throws Exception {
    put(".dropbox");
    assertThatThrownBy(
            () ->
                CryptomatorVault.create(
                    folder(),
                    home(),
                    PASSWORD,
                    _ -> {
                      throw new VaultException("no paper");
                    }))
        .hasMessage("no paper");
    assertThat(SafeFiles.list(folder())).containsExactly(folder().resolve(".dropbox"));

    put(".syncthing.vault.coffer.tmp");
    assertThatThrownBy(() -> create(Mode.SEALED)).hasMessageContaining("not empty");
  }

  @ParameterizedTest
  @EnumSource(Mode.class)
  void aVaultHasVanishedUntilItIsUnlockedWhereItWent(Mode mode) throws Exception {
    assertThat(Vault.hasVanishedFrom(folder(), home())).isFalse();
    create(mode);
    assertThat(Vault.hasVanishedFrom(folder(), home())).isFalse();
    Path moved = Files.move(folder(), scratch.resolve("moved"));
    assertThat(Vault.hasVanishedFrom(folder(), home())).isTrue();

    Vault.at(moved, home()).unlock(PASSWORD, false, _ -> {}).close();
    assertThat(Vault.hasVanishedFrom(folder(), home())).isFalse();
    Files.move(moved, scratch.resolve("trash"));
    Path link = Files.createSymbolicLink(scratch.resolve("link"), scratch);
    assertThat(Vault.hasVanishedFrom(link.resolve("moved"), home())).isTrue();
  }

  @Test
  void aQuickSearchOfALargeVaultKeepsToTheTop() throws Exception {
    Vault vault = create(Mode.SEALED);
    put("top.txt", "d/near.txt", "d/11/FOLDER/deep.txt");
    for (int i = 0; i < 10_000; i++) {
      Files.createFile(folder().resolve("d/11/" + i + ".c9r"));
    }

    assertThat(vault.plainFiles(false))
        .map(Health.Item::storedPath)
        .containsExactly("d/near.txt", "top.txt");
    assertThat(plain(vault)).containsExactly("d/11/FOLDER/deep.txt", "d/near.txt", "top.txt");
  }

  private Vault create(Mode mode) throws VaultException {
    return mode == Mode.SEALED
        ? SealedVault.create(folder(), home(), Protection.SOFTWARE, PASSWORD, _ -> {})
        : CryptomatorVault.create(folder(), home(), PASSWORD, _ -> {});
  }

  private static List<String> plain(Vault vault) {
    return vault.plainFiles(true).stream().map(Health.Item::storedPath).toList();
  }

  private void put(String... paths) throws IOException {
    for (String path : paths) {
      Files.createDirectories(folder().resolve(path).getParent());
      Files.writeString(folder().resolve(path), "text");
    }
  }

  private Path folder() {
    return scratch.resolve("vault");
  }

  private DeviceHome home() {
    return DeviceHome.under(scratch.resolve("home"));
  }
}
