package coffer.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/** The folders of a run, and the user who works in them. Closing removes them. */
final class Workspace implements AutoCloseable {
  private static final Path MEMORY = Path.of("/dev/shm");

  /** Of setting up, checking and mounting; a row has a limit of its own. */
  private static final int LIMIT_SECONDS = 600;

  private final List<Path> made = new ArrayList<>();
  private final Path tools;
  private final Path memory;
  private final Shell shell;
  private final boolean root;

  /** Root stays the overseer, and runs every subject and every load as {@code user}. */
  Workspace(Path parent, String user) throws IOException {
    try {
      tools = newFolder(Path.of(System.getProperty("java.io.tmpdir"))); // Memory may be noexec.
      memory = newFolder(MEMORY);
      Path vaults = newFolder(parent.toRealPath());
      Path logs = Files.createDirectory(memory.resolve("logs"));
      Shell own = new Shell(vaults, List.of(), logs, LIMIT_SECONDS);
      Files.createDirectory(out());
      root = own.run("id", "-u").equals("0");
      shell = root ? handOver(own, user, out()) : own;
      if (!shell.succeeds("test", "-w", vaults)) {
        throw new IOException(user + " cannot reach " + parent + ". Choose another --dir.");
      }
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  private static Shell handOver(Shell own, String user, Path out) throws IOException {
    String group = own.run("id", "-g", "--", user);
    own.run("chown", user + ":" + group, own.folder(), out);
    List<String> asUser =
        List.of("setpriv", "--reuid=" + user, "--regid=" + group, "--clear-groups");
    return new Shell(own.folder(), asUser, own.logs(), own.limit());
  }

  /** In the folder that holds the vaults. */
  Shell shell() {
    return shell;
  }

  boolean isRoot() {
    return root;
  }

  /** For the sources. They and {@link #out} are in memory wherever the vaults are. */
  Path memory() {
    return memory;
  }

  Path out() {
    return memory.resolve("out");
  }

  String medium() throws IOException {
    return Files.getFileStore(shell.folder()).type();
  }

  /** The file or folder itself if the user can read all of it, and otherwise a copy. */
  Path share(Path path) throws IOException {
    if (shell.succeeds("test", "-r", path)
        && (!Files.exists(path.resolve("runtime"))
            || shell.succeeds("test", "-r", path.resolve("runtime/bin/java")))) {
      return path;
    }
    Path copy = newFolder(tools).resolve(path.getFileName());
    shell.privileged().run("cp", "-RL", "--preserve=timestamps", path, copy);
    return copy;
  }

  private Path newFolder(Path parent) throws IOException {
    Path folder = Files.createTempDirectory(parent, "coffer-bench-");
    made.add(folder);
    return Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  @Override
  public void close() throws IOException {
    List<String> command = new ArrayList<>(List.of("rm", "-rf", "--one-file-system", "--"));
    made.forEach(folder -> command.add(folder.toString()));
    new ProcessBuilder(command).inheritIO().start().onExit().join();
  }
}
