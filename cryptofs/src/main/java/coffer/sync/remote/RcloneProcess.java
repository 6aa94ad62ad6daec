package coffer.sync.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sgx.internal.Messages;
import coffer.sync.remote.RemoteFailure.Cause;
import com.google.common.base.Stopwatch;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of rclone. It opens no port, and dies with the thread that started it. */
public final class RcloneProcess {
  /** Takes one line of output. */
  interface Lines {
    void take(String line) throws IOException;
  }

  // These would hide files from a listing, skip transfers, open a port, write credentials down, or
  // have dedupe take two different files for one.
  private static final Pattern MISLEADING =
      Pattern.compile(
          "RCLONE_(DRY_RUN|INTERACTIVE|PROGRESS.*|VERBOSE|QUIET|LOG_.*|STATS.*|SYSLOG.*|RC(_.*)?"
              + "|METRICS.*|(IN|EX)CLUDE.*|(METADATA|HASH)_.*|FILTER.*|FILES_FROM.*|M(IN|AX)_.*"
              + "|IGNORE_.*|UPDATE|BACKUP_DIR|SUFFIX.*|DUMP.*|IMMUTABLE|(COMPARE|COPY)_DEST"
              + "|DELETE_.*|(COPY_)?LINKS|NAME_TRANSFORM|ERROR_ON_NO_TRANSFER"
              + "|SIZE_ONLY|BY_HASH|FAST_LIST|NO_CHECK_DEST|NO_TRAVERSE)");
  private static final Pattern DONE = Pattern.compile("(Multi-thread )?(Copied|Moved)\\b.*");
  private static final Pattern NO_NEWS = Pattern.compile("Fatal error received|Can't retry");
  private static final int FAILURES_BEFORE_STOPPING = 3;
  private static final int MAX_LINE = 1 << 20;
  private static final int MAX_DETAIL = 300;

  /** The paths that it has copied or moved. */
  final Set<String> done = new HashSet<>();

  /** Is given each message of its log. */
  Consumer<String> listener = _ -> {};

  private final RemoteName name;
  private final Remote.Watcher watcher;
  private final byte[] buffer = new byte[64 << 10];
  private Cause cause = Cause.OTHER;
  private String detail = "";
  private int stoppers;
  private long bytes;

  RcloneProcess(RemoteName name, Remote.Watcher watcher) {
    this.name = name;
    this.watcher = watcher;
  }

  /** Where a program is on the PATH. */
  public static Optional<Path> find(String program) {
    return Stream.of(System.getenv().getOrDefault("PATH", "").split(":", 0))
        .filter(folder -> folder.startsWith("/"))
        .map(folder -> Path.of(folder, program))
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }

  /**
   * Remotes go in the environment, since every user can read a process's arguments.
   *
   * @param patience how long it may take to its first output; null for no limit
   */
  void run(
      List<String> arguments,
      Map<String, String> environment,
      List<String> input,
      Lines out,
      @Nullable Duration patience)
      throws IOException {
    Path rclone = find("rclone").orElseThrow(() -> new RemoteFailure(Cause.NO_RCLONE, ""));
    List<String> command = new ArrayList<>();
    find("setpriv").ifPresent(tool -> command.addAll(List.of(tool + "", "--pdeathsig", "KILL")));
    command.add(rclone.toString());
    command.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(command).directory(new File("/"));
    builder.environment().keySet().removeIf(MISLEADING.asMatchPredicate());
    builder.environment().putAll(environment);
    Process process = builder.start();
    try (InputStream output = process.getInputStream();
        InputStream log = process.getErrorStream()) {
      feed(process, input);
      Stopwatch waited = Stopwatch.createStarted();
      int[] linesOut = {0};
      Lines counted =
          line -> {
            linesOut[0]++;
            out.take(line);
          };
      ByteArrayOutputStream outputLine = new ByteArrayOutputStream();
      ByteArrayOutputStream logLine = new ByteArrayOutputStream();
      for (boolean more = true; more && stoppers < FAILURES_BEFORE_STOPPING; ) {
        boolean alive = process.isAlive();
        boolean any = drain(output, outputLine, counted);
        // A listing opens its bracket before it asks.
        if (linesOut[0] < 2
            && alive
            && patience != null
            && waited.elapsed().compareTo(patience) > 0) {
          throw new RemoteFailure(
              Cause.OFFLINE, Messages.get("rclone.silent", patience.toSeconds()));
        }
        any |= drain(log, logLine, this::logged);
        watcher.tick(done.size(), bytes);
        more = any || alive;
        if (!any && alive) {
          pause(process);
        }
      }
      if (process.isAlive() || process.exitValue() != 0) {
        throw new RemoteFailure(cause, detail);
      }
    } finally {
      process.destroyForcibly().onExit().join();
    }
  }

  private static void feed(Process process, List<String> input) {
    try (OutputStream in = process.getOutputStream()) {
      for (String line : input) {
        in.write((line + '\n').getBytes(UTF_8));
      }
    } catch (IOException _) {
      // It has ended before reading, and its log says why.
    }
  }

  private static void pause(Process process) {
    try {
      process.waitFor(20, TimeUnit.MILLISECONDS);
    } catch (InterruptedException _) {
      // The watcher is what ends a call.
    }
  }

  private boolean drain(InputStream in, ByteArrayOutputStream line, Lines lines)
      throws IOException {
    int count = in.available() > 0 ? in.read(buffer) : 0;
    for (int at = 0; at < count; at++) {
      if (buffer[at] == '\n') {
        lines.take(line.toString(UTF_8));
        line.reset();
      } else if (line.size() < MAX_LINE) {
        line.write(buffer[at]);
      }
    }
    return count > 0;
  }

  private void logged(String line) {
    JsonObject entry;
    try {
      entry = line.startsWith("{") ? JsonParser.parseString(line).getAsJsonObject() : null;
    } catch (JsonParseException _) {
      entry = null;
    }
    if (entry == null) { // Before 1.61, what ends it is not logged as JSON.
      failed(line.replaceFirst("^[\\d/]+ [\\d:]+ ", ""));
      return;
    }
    String message = text(entry, "msg");
    listener.accept(message);
    if (entry.get("stats") instanceof JsonObject stats) {
      bytes = stats.get("bytes") instanceof JsonElement count ? count.getAsLong() : bytes;
    } else if (text(entry, "level").equals("info")) {
      if (DONE.matcher(message).matches()) {
        done.add(text(entry, "object"));
      }
    } else if (text(entry, "level").matches("error|critical|fatal") || message.startsWith("Fail")) {
      failed(message);
    }
  }

  private void failed(String message) {
    if (NO_NEWS.matcher(message).lookingAt()) {
      return;
    }
    Cause found = Cause.of(message);
    stoppers += found.stopsAll() ? 1 : 0;
    // Only a listing that met nothing else may pass for one of a missing folder.
    boolean outranks =
        cause == Cause.NOT_FOUND ? found != cause : found.stopsAll() && !cause.stopsAll();
    if (!message.isBlank() && (detail.isEmpty() || outranks)) {
      cause = found;
      String about = found == Cause.SET_UP ? name + ": " : "";
      String said =
          (about + name.redact(message.replaceFirst("^Failed to backend: ", "")))
              .replaceAll("[\\s\\p{Cntrl}]+", " ")
              .strip();
      int excess = said.length() - MAX_DETAIL;
      detail = excess > 0 ? "..." + said.substring(excess) : said; // The cause comes last.
    }
  }

  private static String text(JsonObject entry, String key) {
    return entry.get(key) instanceof JsonElement value && value.isJsonPrimitive()
        ? value.getAsString()
        : "";
  }
}
