package coffer.cli;

import coffer.fs.CryptoFileSystem;
import coffer.fs.FileHandle;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.posix.Owner;
import coffer.posix.Timestamp;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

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
    try (Password password = new Password("x");
        CryptoFileSystem fs =
            Vault.at(folder, DeviceHome.fromEnvironment()).unlock(password, false, _ -> {})) {
      work(fs);
    }
  }

  /** What copying in, editing and deleting come to. */
  private static void work(CryptoFileSystem fs) throws IOException {
    Owner owner = new Owner(Owner.KEEP, Owner.KEEP);
    Namespace names = fs.namespace();
    Node directory = names.createDirectory(fs.root(), "folder", 0700, owner).node();
    Namespace.Created created = names.createFile(directory, "draft", 0600, owner);
    Node node = created.found().node();
    try (FileHandle file = created.handle()) {
      file.write(0, ByteBuffer.allocateDirect(FileHandle.MAX_READ));
      node.setMode(0644);
    }
    node.setTimes(Timestamp.NOW, Timestamp.NOW);
    names.rename(directory, "draft", directory, "file", true);
    fs.flush();
    try (FileHandle file = node.open(true, false)) {
      file.read(0, FileHandle.MAX_READ);
      file.write(1, ByteBuffer.allocateDirect(1));
      file.promise(node.attributes().size(), 1, 1);
      file.writePromised(node.attributes().size(), ByteBuffer.allocateDirect(1));
      file.sync(true);
    }
    for (Node listed : List.of(fs.root(), directory)) {
      for (Name name : names.list(listed)) {
        names.lookup(listed, name);
      }
    }
    names.unlink(directory, "file");
    names.removeDirectory(fs.root(), "folder");
  }
}
