package coffer.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Another FUSE file system, as three lines of shell.
 *
 * @param asking prints its version
 * @param creating makes {@code vault}; empty if the first mount does
 * @param serving serves {@code mnt} in the foreground, until that is unmounted
 */
record FusePeer(String asking, String creating, String serving) implements Subject {
  @Override
  public String version(Shell shell) throws IOException {
    try {
      return shell.run("sh", "-c", asking).lines().findFirst().orElse("").replaceAll(";.*", "");
    } catch (IOException e) {
      throw new IOException("not installed, or it does not start (" + e.getMessage() + ")", e);
    }
  }

  @Override
  public void create(Shell shell) throws IOException {
    if (creating.isEmpty()) {
      mount(shell).close();
    } else {
      shell.run("sh", "-c", creating);
    }
  }

  @Override
  public Mounted mount(Shell shell) throws IOException {
    Shell.Started started = shell.start("sh", "-c", "exec " + serving);
    Process server = started.process();
    long start = System.nanoTime();
    try {
      while (!isMounted(shell.folder().resolve("mnt"))) {
        if (!server.isAlive() || Shell.since(start) > shell.limit()) {
          throw new IOException("it did not mount: " + started.complaint());
        }
        Shell.pause(5);
      }
    } catch (IOException | RuntimeException e) {
      force(shell, server);
      throw e;
    }
    return new Mounted() {
      @Override
      public Optional<ProcessHandle> server() {
        return Optional.of(server.toHandle());
      }

      @Override
      public void close() throws IOException {
        boolean unmounted = shell.succeeds("fusermount3", "-u", "mnt");
        server.getOutputStream().close();
        if (!unmounted || !Shell.ends(server, shell.limit())) {
          force(shell, server);
          throw new IOException("it did not unmount: " + started.complaint());
        }
      }
    };
  }

  private static void force(Shell shell, Process server) {
    Shell.kill(server.toHandle());
    shell.succeeds("fusermount3", "-uz", "mnt");
  }

  private static boolean isMounted(Path point) throws IOException {
    String escaped = point.toString().replace("\\", "\\134").replace(" ", "\\040");
    return Files.readString(Path.of("/proc/self/mountinfo")).contains(" " + escaped + " ");
  }
}
