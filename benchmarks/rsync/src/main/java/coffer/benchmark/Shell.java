package coffer.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Runs programs in one folder, whose {@code home} holds whatever they keep outside a vault.
 *
 * @param asUser the words before a command that make it unprivileged, if any are needed
 * @param limit the seconds after which a program is cut off
 */
record Shell(Path folder, List<String> asUser, Path logs, int limit) {
  /** A killed program first waits for the answer to its request, and keeps the mount busy. */
  private static final int DYING_SECONDS = 20;

  /** What a program that succeeded printed, and how long it ran. */
  record Ran(String output, double seconds) {}

  /** A program that is running. Its output is a file, since a daemon would hold a pipe open. */
  record Started(Process process, Path log) {
    /** Its last words on one line, without the frames of a stack trace. */
    String complaint() throws IOException {
      List<String> lines = output().lines().filter(line -> !line.matches("\\s*|\\t.*")).toList();
      String last = String.join(" ", lines.subList(Math.max(0, lines.size() - 2), lines.size()));
      return last.substring(0, Math.min(last.length(), 240));
    }

    String output() throws IOException {
      return new String(Files.readAllBytes(log), UTF_8).strip();
    }
  }

  Shell in(Path other) {
    return new Shell(other, asUser, logs, limit);
  }

  Shell within(int seconds) {
    return new Shell(folder, asUser, logs, seconds);
  }

  /** As whoever started the benchmark. */
  Shell privileged() {
    return new Shell(folder, List.of(), logs, limit);
  }

  String run(Object... command) throws IOException {
    return time(command).output();
  }

  boolean succeeds(Object... command) {
    try {
      time(command);
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  Ran time(Object... command) throws IOException {
    long start = System.nanoTime();
    Started started = start(command);
    if (!ends(started.process(), limit)) {
      kill(started.process().toHandle());
      throw new IOException("cut off at the limit of " + limit + " s");
    }
    double seconds = since(start);
    if (started.process().exitValue() != 0) {
      Path program = Path.of(String.valueOf(command[0]));
      throw new IOException(program.getFileName() + " failed: " + started.complaint());
    }
    String output = started.output();
    Files.delete(started.log());
    return new Ran(output, seconds);
  }

  Started start(Object... command) throws IOException {
    List<String> words =
        Stream.concat(asUser.stream(), Arrays.stream(command).map(String::valueOf)).toList();
    Path log = Files.createTempFile(logs, "output", "");
    ProcessBuilder builder = new ProcessBuilder(words).directory(folder.toFile());
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.startsWith("XDG_") || name.startsWith("RCLONE_"));
    String home = folder.resolve("home").toString();
    environment.putAll(Map.of("HOME", home, "COFFER_HOME", home, "COFFER_TPM", "none"));
    environment.putAll(Map.of("CRYFS_NO_UPDATE_CHECK", "true", "CRYFS_FRONTEND", "noninteractive"));
    return new Started(builder.redirectErrorStream(true).redirectOutput(log.toFile()).start(), log);
  }

  static double since(long nanoTime) {
    return (System.nanoTime() - nanoTime) / 1e9;
  }

  static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  /** Ends a process that the benchmark started, with its children, and gives them time to go. */
  static void kill(ProcessHandle process) {
    List<ProcessHandle> family = Stream.concat(Stream.of(process), process.descendants()).toList();
    family.forEach(ProcessHandle::destroyForcibly);
    long start = System.nanoTime();
    while (family.stream().anyMatch(ProcessHandle::isAlive) && since(start) < DYING_SECONDS) {
      pause(20);
    }
  }

  static boolean ends(Process process, int seconds) {
    try {
      return process.waitFor(seconds, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      kill(process.toHandle());
      throw interrupted(e);
    }
  }

  /** Not an {@link IOException}, which would be recorded as the subject's failure. */
  private static CancellationException interrupted(InterruptedException cause) {
    CancellationException cancelled = new CancellationException("interrupted");
    cancelled.initCause(cause);
    return cancelled;
  }
}
