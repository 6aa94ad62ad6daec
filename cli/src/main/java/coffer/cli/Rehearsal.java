package coffer.cli;

import coffer.fs.CryptoFileSystem;
import coffer.fs.FileHandle;
import coffer.fs.Node;
import coffer.posix.Owner;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/** Does once what most starts do, so that the build can have the JVM cache those classes. */
final class Rehearsal {
  private Rehearsal() {}

  /** Takes a scratch folder, which is also {@code COFFER_HOME}. */
  public static void main(String[] arguments) throws IOException, VaultException {
    Path scratch = Path.of(arguments[0]);
    String password = "--password-file=" + Files.writeString(scratch.resolve("password"), "x");
    String sealed = scratch.resolve("sealed").toString();
    String cryptomator = scratch.resolve("cryptomator").toString();
    Coffer.execute("create", sealed, password, "--protection=software");
    Coffer.execute("create", cryptomator, password, "--mode=cryptomator");
    Coffer.execute("status", sealed, "--json");
    Coffer.execute("mount", sealed, sealed, password); // Refused, so that it needs no FUSE.
    Coffer.execute("unmount", sealed);
    use(Path.of(sealed));
    use(Path.of(cryptomator));
  }

  private static void use(Path folder) throws IOException, VaultException {
    Owner owner = new Owner(Owner.KEEP, Owner.KEEP);
    try (Password password = new Password("x");
        CryptoFileSystem fs =
            Vault.at(folder, DeviceHome.fromEnvironment()).unlock(password, false, _ -> {})) {
      Node directory = fs.namespace().createDirectory(fs.root(), "folder", 0700, owner).node();
      try (FileHandle file = fs.namespace().createFile(directory, "file", 0600, owner).handle()) {
        file.write(0, ByteBuffer.allocate(100_000));
        file.read(0, FileHandle.MAX_READ);
      }
      fs.namespace().list(directory);
    }
  }
}
