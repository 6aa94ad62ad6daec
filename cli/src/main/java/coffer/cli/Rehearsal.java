package coffer.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.files.Session;
import coffer.files.Streams;
import coffer.fs.CryptoFileSystem;
import coffer.fs.FileHandle;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.fs.Run;
import coffer.mount.Mounts;
import coffer.mount.Sessions;
import coffer.posix.Owner;
import coffer.posix.Timestamp;
import coffer.secrets.Policy;
import coffer.secrets.Secrets;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Does once what most starts do, so that the build can have the JVM cache those classes. */
final class Rehearsal {
  private static final String WORK =
"""
mkdir d; head -c 3000000 /dev/zero >d/large; echo one >d/small; ln -s small d/link; sync d/small
cp -a d e; echo two >>d/small; printf x 1<>d/large; mv d/small e; cat d/large e/*; ls -lR; rm -r d
""";

  private static final String POLICY =
      """
      command = ["job", "{{coffer.CONFIG}}"] # Any.
      sha256 = "%s"
      env-files = ".env"
      generate.KEY = {}
      [files]
      KEY = "key"
      [templates]
      CONFIG = ".env"
      """
          .formatted("0".repeat(64));

  private Rehearsal() {}

  /** Takes a scratch folder, which holds {@code COFFER_HOME}. */
  public static void main(String[] arguments)
      throws IOException, VaultException, InterruptedException {
    Path scratch = Path.of(arguments[0]);
    String password = "--password-file=" + Files.writeString(scratch.resolve("password"), "x");
    String sealed = scratch.resolve("sealed").toString();
    String cryptomator = scratch.resolve("cryptomator").toString();
    Coffer.execute("create", sealed, password, "--protection=software");
    Coffer.execute("create", cryptomator, password, "--mode=cryptomator");
    use(Path.of(sealed));
    use(Path.of(cryptomator));
    prepareRun(Path.of(sealed));
    Coffer.execute("cat", sealed, ".env", password);
    Coffer.execute("status", sealed, "--json");
    Coffer.execute("device", "list", sealed);
    Coffer.execute("check", sealed, password);

    String mounted = scratch.resolve("mounted").toString();
    if (Coffer.execute("mount", sealed, mounted, password) == ExitCode.DONE) { // Not without FUSE.
      try {
        ask(sealed);
      } finally {
        Coffer.execute("unmount", mounted);
      }
      serve(sealed, mounted, password);
    }
    String remote = Files.createDirectory(scratch.resolve("remote")).toString();
    Coffer.execute("sync", sealed, "--remote=" + remote, password);
    Coffer.execute("sync", sealed);
    Coffer.execute("status", sealed);
    callWitness(sealed, password);
    Coffer.leavesChild = false; // The cache is written only at an orderly exit.
    Coffer.main(new String[] {"--version"});
  }

  /** This process is then both the vault's and its client. */
  private static void serve(String vault, String mounted, String password)
      throws IOException, VaultException, InterruptedException {
    Thread server =
        Thread.ofPlatform()
            .start(() -> Coffer.execute("mount", vault, mounted, password, "--foreground"));
    try {
      while (server.isAlive()
          && new Mounts(DeviceHome.fromEnvironment()).status(Path.of(vault)).isEmpty()) {
        Thread.sleep(20);
      }
      if (server.isAlive()) {
        new ProcessBuilder("sh", "-c", "cd -- \"$0\" || exit\n" + WORK, mounted)
            .redirectOutput(Redirect.DISCARD)
            .start()
            .waitFor();
        ask(vault);
      }
    } finally {
      Coffer.execute("unmount", mounted);
      server.join();
    }
  }

  /** The server is another process, or every start would load its classes too. */
  private static void callWitness(String vault, String password)
      throws IOException, InterruptedException {
    String coffer = System.getProperty("java.library.path") + "/../bin/coffer";
    Process server =
        new ProcessBuilder(coffer, "witness", "serve", "--listen=127.0.0.1:0")
            .redirectOutput(Redirect.DISCARD)
            .start();
    try (BufferedReader said = server.errorReader(UTF_8)) {
      Optional<String> listening =
          said.lines().filter(line -> line.contains("http://")).findFirst();
      if (listening.orElse(null) instanceof String line) { // Not without a loopback interface.
        Coffer.execute("witness", "set", vault, line.substring(line.indexOf("http://")), password);
        Coffer.execute("witness", "require", vault, "--yes", password);
        Coffer.execute("check", vault, password);
      }
    } finally {
      server.destroyForcibly().waitFor();
    }
  }

  private static void ask(String vault) {
    Coffer.execute("snapshot", "create", vault, "s");
    Coffer.execute("snapshot", "list", vault);
    Coffer.execute("snapshot", "delete", vault, "s");
    Coffer.execute("status", vault);
    Coffer.execute("status", vault, "--json");
    Coffer.execute("locate", vault, "kept");
    Coffer.execute("history", vault);
    Coffer.execute("restore", vault, "folder");
    Coffer.execute("audit", vault);
    Coffer.execute("check", vault);
  }

  private static void use(Path folder) throws IOException, VaultException {
    try (Password password = new Password("x");
        CryptoFileSystem fs =
            Vault.at(folder, DeviceHome.fromEnvironment()).unlock(password, false, _ -> {})) {
      work(fs);
    }
  }

  /** All of {@code coffer run} but the start of the program, which would end this process. */
  private static void prepareRun(Path vault) throws VaultException {
    Coffer.execute("run", vault.toString());
    Sessions sessions =
        SessionCommand.sessions(DeviceHome.fromEnvironment(), vault, () -> new Password("x"));
    try (Session session = sessions.open(Session.Access.WRITE_IF_POSSIBLE)) {
      session.write(".env", 0600, true, Streams.of("A=1\nB=\"2\"\n".getBytes(UTF_8)));
      session.write(Policy.pathOf("job"), 0600, true, Streams.of(POLICY.getBytes(UTF_8)));
      Secrets secrets =
          PolicyOptions.open(session, sessions, "job", null).secrets((name, _) -> name);
      session.record(new Run("job", "job", "", secrets.names(), "", ""));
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
    names.createFile(fs.root(), "kept", 0600, owner).handle().close();
  }
}
