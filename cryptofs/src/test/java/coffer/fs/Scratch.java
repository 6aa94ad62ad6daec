package coffer.fs;

import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A new vault in a temporary folder, unlocked. */
final class Scratch implements AutoCloseable {
  final List<DamageException> reported = new CopyOnWriteArrayList<>();
  final Tree tree;

  private final Path folder = Files.createTempDirectory("coffer-test-");

  Scratch(Mode mode) throws Exception {
    DeviceHome home = DeviceHome.under(folder.resolve("home"));
    Password password = new Password("secret");
    Vault vault =
        mode == Mode.SEALED
            ? SealedVault.create(vault(), home, Protection.SOFTWARE, password, _ -> {})
            : CryptomatorVault.create(vault(), home, password, _ -> {});
    tree = new Tree(vault.unlock(password, false, reported::add));
  }

  Path vault() {
    return folder.resolve("vault");
  }

  Path stored(String plainPath) throws IOException {
    return vault().resolve(tree.fs().locator().toStored(plainPath));
  }

  @Override
  public void close() throws IOException {
    tree.close();
    MoreFiles.deleteRecursively(folder);
  }
}
