package coffer.cli;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Help;

/** Every command by its name, under the task that it serves. */
final class Commands {
  private record Task(String heading, List<Map.Entry<String, Class<?>>> commands) {}

  private static final List<Task> TASKS =
      List.of(
          new Task(
              "Every day",
              List.of(
                  entry("create", CreateCommand.class),
                  entry("mount", MountCommand.class),
                  entry("unmount", UnmountCommand.class),
                  entry("status", StatusCommand.class),
                  entry("sync", SyncCommand.class))),
          new Task(
              "Going back",
              List.of(
                  entry("history", HistoryCommand.class),
                  entry("restore", RestoreCommand.class),
                  entry("snapshot", SnapshotCommand.class),
                  entry("diff", DiffCommand.class),
                  entry("export", ExportCommand.class))),
          new Task(
              "Without mounting",
              List.of(
                  entry("ls", LsCommand.class),
                  entry("cat", CatCommand.class),
                  entry("get", GetCommand.class),
                  entry("put", PutCommand.class),
                  entry("run", RunCommand.class),
                  entry("build", BuildCommand.class))),
          new Task(
              "Passwords and keys",
              List.of(
                  entry("passwd", PasswdCommand.class),
                  entry("recover", RecoverCommand.class),
                  entry("recovery-key", RecoveryKeyCommand.class),
                  entry("protect", ProtectCommand.class))),
          new Task(
              "Other computers and teams",
              List.of(
                  entry("clone", CloneCommand.class),
                  entry("device", DeviceCommand.class),
                  entry("witness", WitnessCommand.class),
                  entry("board", BoardCommand.class))),
          new Task(
              "Checking",
              List.of(
                  entry("check", CheckCommand.class),
                  entry("accept", AcceptCommand.class),
                  entry("audit", AuditCommand.class),
                  entry("locate", LocateCommand.class),
                  entry("doctor", DoctorCommand.class))),
          new Task(
              "Moving files in or out",
              List.of(
                  entry("import", ImportCommand.class), entry("convert", ConvertCommand.class))));

  static final ImmutableMap<String, Class<?>> BY_NAME = byName();

  private Commands() {}

  private static ImmutableMap<String, Class<?>> byName() {
    ImmutableMap.Builder<String, Class<?>> all = ImmutableMap.builder();
    for (Task task : TASKS) {
      all.putAll(task.commands());
    }
    return all.buildOrThrow();
  }

  /** The list in {@code coffer --help}. */
  static String listByTask(Help help) {
    StringBuilder list = new StringBuilder();
    for (Task task : TASKS) {
      Map<String, String> rows = new LinkedHashMap<>();
      for (Map.Entry<String, Class<?>> named : task.commands()) {
        String name = named.getKey();
        CommandLine command = requireNonNull(help.commandSpec().subcommands().get(name));
        rows.put("%-12s".formatted(name), command.getCommandSpec().usageMessage().description()[0]);
      }
      list.append("\n" + task.heading() + ":\n" + help.createTextTable(rows));
    }
    return list + "\n`coffer help COMMAND` says more about one.\n";
  }
}
