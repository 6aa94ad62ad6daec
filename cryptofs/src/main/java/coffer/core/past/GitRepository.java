package coffer.core.past;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.History.Refusal;
import coffer.journal.Statement.Reach;
import coffer.sgx.NameBytes;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The repository that an export goes to. It runs git, and never through a shell. */
final class GitRepository {
  static final String BRANCH = "refs/heads/main";

  /** Ends a commit's message: a stream, and its last segment and change that the commit has. */
  static final String REACH = "Coffer-Reach: ";

  private static final String SOURCE = "coffer.source";
  private static final Pattern REACH_LINE =
      Pattern.compile("(?md)^" + REACH + "([-0-9a-f]{36}) (\\d{1,18}) (\\d{1,18})$");

  private final Path folder;

  private GitRepository(Path folder) {
    this.folder = folder;
  }

  /** Makes it if the folder is missing or empty. {@code source} names what is exported to it. */
  static GitRepository open(Path folder, String source) throws IOException {
    GitRepository repository = new GitRepository(folder);
    String id = Hashing.sha256().hashBytes(NameBytes.encode(source)).toString();
    if (Files.isDirectory(folder.resolve(".git"))) {
      if (!repository.run("config", "--default=", "--get", SOURCE).strip().equals(id)) {
        throw new Refusal(
            folder
                + " is a repository of something else: another vault, another path, or no export."
                + " Choose a new folder.");
      }
      return repository;
    }
    if (Files.exists(folder)) {
      try (Stream<Path> inside =
          Files.isDirectory(folder) ? Files.list(folder) : Stream.of(folder)) {
        if (inside.findAny().isPresent()) {
          throw new Refusal(folder + " is not an empty folder. Choose a new one.");
        }
      } catch (UncheckedIOException e) {
        throw e.getCause();
      }
    }
    repository.requireGit();
    try {
      Files.createDirectories(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    } catch (FileSystemException _) {
      throw new Refusal(
          "The folder " + folder + " cannot be made. Choose a place that you can write to.");
    }
    repository.run("init", "--quiet", "--initial-branch=main");
    repository.run("config", SOURCE, id);
    return repository;
  }

  /** Empty if it has no commit. */
  String head() throws IOException {
    return run("for-each-ref", "--format=%(objectname)", BRANCH).strip();
  }

  /** How far the commits so far go. */
  Map<UUID, Reach> exported() throws IOException {
    Map<UUID, Reach> reaches = new HashMap<>();
    for (Matcher line =
            REACH_LINE.matcher(head().isEmpty() ? "" : run("log", "--format=%b", BRANCH));
        line.find(); ) {
      Reach reach =
          new Reach(
              UUID.fromString(line.group(1)),
              Long.parseLong(line.group(2)),
              Long.parseLong(line.group(3)));
      reaches.merge(reach.stream(), reach, (a, b) -> a.sequence() > b.sequence() ? a : b);
    }
    return reaches;
  }

  /** The body of each tag's message, by its name. */
  Map<String, String> tags() throws IOException {
    Map<String, String> tags = new HashMap<>();
    for (String line :
        run("for-each-ref", "--format=%(refname:strip=2) %(contents:body)", "refs/tags")
            .lines()
            .toList()) {
      if (line.contains(" ")) {
        tags.put(line.substring(0, line.indexOf(' ')), line.substring(line.indexOf(' ') + 1));
      }
    }
    return tags;
  }

  /** It changes no branch or tag unless it is sent {@code done}. */
  Process startImport() throws IOException {
    return start("fast-import", "--quiet", "--done", "--date-format=raw");
  }

  /** Brings the files in the folder up to date, if that loses no edit. Returns whether it has. */
  boolean checkOut(String before) throws IOException {
    try {
      if (!run("symbolic-ref", "HEAD").strip().equals(BRANCH)) {
        return false;
      }
      if (before.isEmpty()) {
        run("read-tree", "-m", "-u", BRANCH);
      } else {
        run("update-index", "-q", "--refresh");
        run("read-tree", "-m", "-u", before, BRANCH);
      }
      return true;
    } catch (Refusal _) {
      return false;
    }
  }

  /** Returns what it printed. */
  static String finish(Process git) throws IOException {
    String said = new String(git.getInputStream().readAllBytes(), UTF_8);
    if (git.onExit().join().exitValue() != 0) {
      throw new Refusal(
          "git failed: "
              + said.lines().findFirst().orElse("it did not say why")
              + ". Mend that, and export again.");
    }
    return said;
  }

  private void requireGit() throws IOException {
    finish(start(new ProcessBuilder("git", "--version")));
  }

  private String run(String... arguments) throws IOException {
    Process git = start(arguments);
    git.getOutputStream().close();
    return finish(git);
  }

  private Process start(String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of("git", "-C", folder.toString()));
    command.addAll(List.of(arguments));
    return start(new ProcessBuilder(command));
  }

  /** No setting of the user's may send it to another repository, or change what it prints. */
  private static Process start(ProcessBuilder git) throws Refusal {
    git.environment().keySet().removeIf(name -> name.startsWith("GIT_"));
    git.environment().putAll(Map.of("GIT_CONFIG_GLOBAL", "/dev/null", "GIT_CONFIG_NOSYSTEM", "1"));
    try {
      return git.redirectErrorStream(true).start();
    } catch (IOException _) {
      throw new Refusal("Exporting needs git, which cannot be started. Install it, and try again.");
    }
  }
}
