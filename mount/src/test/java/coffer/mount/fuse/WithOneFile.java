package coffer.mount.fuse;

import coffer.fs.CryptoFileSystem;
import coffer.fs.FileHandle;
import coffer.fs.Node;
import coffer.posix.Owner;
import coffer.sgx.Password;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** An unlocked vault with one empty file, and no kernel. */
abstract class WithOneFile {
  CryptoFileSystem fs;
  Path stored;

  @BeforeEach
  void unlock(@TempDir Path folder) throws Exception {
    Password password = new Password("secret");
    Path path = folder.resolve("vault");
    Vault vault =
        CryptomatorVault.create(path, DeviceHome.under(folder.resolve("home")), password, _ -> {});
    fs = vault.unlock(password, false, _ -> {});
    fs.namespace()
        .createFile(fs.root(), "f", 0600, new Owner(Owner.KEEP, Owner.KEEP))
        .handle()
        .close();
    stored = path.resolve(fs.locator().toStored("f"));
  }

  @AfterEach
  void lock() throws IOException {
    fs.close();
  }

  Node find() throws IOException {
    return fs.namespace().lookup(fs.root(), "f").node();
  }

  static ByteBuffer readAll(FileHandle file) throws IOException {
    return file.read(0, FileHandle.MAX_READ);
  }
}
