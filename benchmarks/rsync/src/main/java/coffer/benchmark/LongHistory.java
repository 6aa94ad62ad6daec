package coffer.benchmark;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** What going back costs in a sealed vault of many files, each of which has changed ten times. */
final class LongHistory {
  private static final int CHANGES = 10;
  private static final int LIMIT_SECONDS = 3600;
  private static final String FILE = "tree/note-0.txt";
  private static final String PASSWORD = "--password-file=pw";

  private final CofferSubject coffer;
  private final Path load;
  private final Shell shell;
  private final StringBuilder table = new StringBuilder();

  LongHistory(Options options, Workspace workspace) throws IOException {
    coffer = new CofferSubject(workspace.share(options.product.toRealPath()), CofferSubject.SEALED);
    load = workspace.share(Options.TARGET.resolve("load"));
    shell = workspace.shell().within(LIMIT_SECONDS);
  }

  String measure(int files) throws IOException {
    table.append(
        Markdown.heading(List.of(String.format(Locale.ROOT, "%,d files", files), "seconds")));
    shell.run("sh", "-c", "mkdir -p mnt home && printf %s " + Subject.PASSWORD + " >pw");
    coffer.create(shell);
    try (Subject.Mounted _ = coffer.mount(shell)) {
      shell.run(load, "plant", "mnt/tree", files);
    }
    try (Subject.Mounted _ = coffer.mount(shell)) {
      add("`snapshot create`", command("snapshot", "create", "vault", "first").seconds());
      shell.run("cp", "mnt/" + FILE, "first");
      shell.run("truncate", "-s", "+1", "mnt/" + FILE);
      mountSnapshot("`mount --snapshot`, and reading a file");
      add("`snapshot list`, with the root hash", command("snapshot", "list", "vault").seconds());
    }
    for (int change = 1; change < CHANGES; change++) {
      try (Subject.Mounted _ = coffer.mount(shell)) {
        shell.run("find", "mnt/tree", "-type", "f", "-exec", "truncate", "-s", "+1", "{}", "+");
      }
    }
    audit("`audit` of one path, after ten changes of each file: locked");
    try (Subject.Mounted _ = coffer.mount(shell)) {
      audit("the same, just mounted");
      add("`snapshot create` then", command("snapshot", "create", "vault", "last").seconds());
      mountSnapshot("mounting the first snapshot then");
    }
    return table + "\n" + coffer.version(shell) + ". " + Run.machine() + ".\n";
  }

  private void mountSnapshot(String label) throws IOException {
    long start = System.nanoTime();
    command("mount", "vault", "then", "--snapshot=first");
    try {
      shell.run("cmp", "first", "then/" + FILE);
      add(label, Shell.since(start));
    } finally {
      shell.run(coffer.command(), "unmount", "then");
    }
  }

  private void audit(String label) throws IOException {
    Shell.Ran ran =
        shell.time(
            "sh",
            "-c",
            "\"$@\" 2>/dev/null",
            "sh",
            coffer.command(),
            "audit",
            "vault",
            FILE,
            "--json",
            PASSWORD);
    if (JsonParser.parseString(ran.output()).getAsJsonObject().getAsJsonArray("changes").size()
        < CHANGES) {
      throw new IOException("the audit lacks changes of the file");
    }
    add(label, ran.seconds());
  }

  private Shell.Ran command(String... words) throws IOException {
    return shell.time(
        Stream.concat(
                Stream.concat(Stream.of(coffer.command()), Stream.of(words)), Stream.of(PASSWORD))
            .toArray());
  }

  /** Shown at once as well, so that a run which fails later keeps what it has. */
  private void add(String label, double seconds) {
    String figure = String.format(Locale.ROOT, "%.2f", seconds);
    table.append(Markdown.row(List.of(label, figure)));
    System.err.println(label + ": " + figure);
  }
}
