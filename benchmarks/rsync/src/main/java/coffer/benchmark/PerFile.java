package coffer.benchmark;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What each server spends on one file of the tree, with all the work that it puts off. */
final class PerFile {
  private static final String REQUESTS = "fuse:fuse_request_end";
  private static final String CALLS = "raw_syscalls:sys_enter";
  private static final List<String> PERF =
      List.of("perf", "stat", "-x,", "-e", REQUESTS + ',' + CALLS);

  private final Options options;
  private final Workspace workspace;
  private final Sources.Tree tree;
  private final Path load;
  private final boolean counts;
  private final Map<String, List<String>> lines = new LinkedHashMap<>();

  PerFile(Options options, Workspace workspace) throws IOException {
    this.options = options;
    this.workspace = workspace;
    tree =
        Sources.make(
                workspace.memory().resolve("sources"),
                options.tree.toRealPath(),
                options.sizes(),
                1)
            .tree();
    load = workspace.share(Options.TARGET.resolve("load"));
    counts = workspace.shell().privileged().succeeds(join(PERF, List.of("true")));
  }

  String measure() throws IOException {
    Subjects known = new Subjects(workspace, options.product, options.sizes());
    Map<String, Subject> subjects = new LinkedHashMap<>();
    for (String name : options.chosenSubjects()) {
      subjects.put(Subjects.label(name), known.named(name));
    }
    for (var added : options.added.entrySet()) {
      subjects.put(added.getKey(), known.coffer(added.getValue(), CofferSubject.SEALED));
    }
    List<String> heading = new ArrayList<>(List.of("for each file"));
    for (var subject : subjects.entrySet()) {
      heading.add(subject.getKey());
      measure(subject.getValue(), "subject-" + heading.size());
    }
    StringBuilder table = new StringBuilder(Markdown.heading(heading));
    lines.values().forEach(line -> table.append(Markdown.row(line)));
    return table
        + "\n"
        + (counts ? "" : "Counting takes root, perf and Linux 6.12. ")
        + Run.machine()
        + ".\n";
  }

  private void measure(Subject subject, String folder) throws IOException {
    workspace.shell().run("mkdir", folder);
    Shell shell = workspace.shell().in(workspace.shell().folder().resolve(folder));
    shell.run("sh", "-c", "mkdir vault mnt home && printf %s " + Subject.PASSWORD + " >pw");
    subject.create(shell);
    add("created", subject, shell, "rsync -a \"$1\" mnt/");
    add("read", subject, shell, "rsync -a mnt/tree . && diff -rq \"$1\" tree");
    add("deleted", subject, shell, "rm -r mnt/tree");
    workspace.shell().run("rm", "-rf", "--one-file-system", folder);
  }

  private void add(String done, Subject subject, Shell shell, String script) throws IOException {
    try (Subject.Mounted mounted = subject.mount(shell)) {
      String pid =
          Long.toString(
              mounted.server().orElseThrow(() -> new IOException("a subject has no server")).pid());
      double before = Double.parseDouble(shell.run(load, "settle", pid, 1));
      List<String> work = new ArrayList<>(shell.asUser());
      // A vault waits for a pause of up to five seconds before it does what it has put off.
      work.addAll(
          List.of(
              "sh",
              "-c",
              script + " && \"$0\" settle " + pid + " 6",
              load.toString(),
              tree.path().toString()));
      List<String> counting = new ArrayList<>(PERF);
      counting.addAll(List.of("-p", pid, "--"));
      List<String> output =
          shell.privileged().run(join(counts ? counting : List.of(), work)).lines().toList();
      put(done + ": CPU, \u00b5s", (Double.parseDouble(output.getFirst()) - before) * 1e6);
      for (String line : output) {
        if (line.contains(REQUESTS) || line.contains(CALLS)) {
          put(
              done + (line.contains(CALLS) ? ": system calls" : ": requests"),
              Double.parseDouble(line.substring(0, line.indexOf(','))));
        }
      }
    }
  }

  private void put(String label, double total) {
    double each = total / tree.files();
    lines
        .computeIfAbsent(label, _ -> new ArrayList<>(List.of(label)))
        .add(String.format(Locale.ROOT, each < 20 ? "%.1f" : "%,.0f", each));
  }

  private static Object[] join(List<String> first, List<String> second) {
    List<String> all = new ArrayList<>(first);
    all.addAll(second);
    return all.toArray();
  }
}
