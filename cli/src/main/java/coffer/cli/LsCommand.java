package coffer.cli;

import coffer.files.Entry;
import coffer.files.Session;
import coffer.files.Tree;
import coffer.fs.SharedHistory.Moment;
import coffer.mount.Sessions;
import coffer.mount.Text;
import coffer.vault.VaultException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "ls",
    description = {
      "List a folder of a vault, without mounting it.",
      "Asks for the password only if the vault is locked."
    },
    footer =
        "%nExamples:%n  coffer ls ~/Dropbox/vault%n  coffer ls ~/Dropbox/vault docs -lR --snapshot"
            + " v1")
final class LsCommand extends SessionCommand {
  /** A row of the JSON output, which programs depend on: add to it, and change nothing. */
  private record Row(
      String path,
      String name,
      Entry.Kind kind,
      long size,
      String mode,
      String modified,
      @Nullable String target) {}

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "PATH",
      description = "A folder or file, from the top of the vault. Default: the top.")
  private String path = "/";

  @Option(
      names = {"-l", "--long"},
      description = "Show modes, sizes in bytes, times and links' targets.")
  private boolean detailed;

  @Option(
      names = {"-R", "--recursive"},
      description = "List the folders inside it too.")
  private boolean deep;

  @Option(names = "--json", description = "Print one array.")
  private boolean json;

  @Mixin private MomentOptions when = new MomentOptions();

  private final StandardOutput out = new StandardOutput();
  private boolean begun;

  @Mixin private KeyFileOption key = new KeyFileOption();

  @Override
  KeyFileOption keyFile() {
    return key;
  }

  @Override
  void run(Sessions sessions) throws VaultException {
    Moment moment = when.moment();
    String inside = inside(sessions, path);
    try (Session session = sessions.open(Session.Access.READ)) {
      Tree tree = new Tree(session, moment);
      Entry entry = tree.require(inside, path.endsWith("/"));
      try {
        if (entry.isFolder()) {
          tree.walk(entry, deep, this::show, Coffer::say);
        } else {
          show(entry.name(), entry);
        }
      } finally {
        out.print(!json ? "" : begun ? "\n]\n" : "[]\n");
      }
    }
  }

  private void show(String relative, Entry entry) throws VaultException {
    if (json) {
      Row row =
          new Row(
              entry.path(),
              entry.name(),
              entry.kind(),
              entry.size(),
              "%04o".formatted(entry.mode()),
              entry.modified().toString(),
              entry.target());
      out.print((begun ? ",\n" : "[\n") + Json.line(row));
      begun = true;
      return;
    }
    String name = Text.printable(relative) + (entry.isFolder() ? "/" : "");
    if (!detailed) {
      out.print(name + "\n");
      return;
    }
    long micros = TimeUnit.SECONDS.toMicros(entry.modified().getEpochSecond());
    String target = entry.target() instanceof String to ? " -> " + Text.printable(to) : "";
    out.print(
        "%s %12s %s %s%s\n"
            .formatted(
                mode(entry), String.valueOf(entry.size()), Times.show(micros), name, target));
  }

  private static String mode(Entry entry) {
    StringBuilder mode =
        new StringBuilder(
            switch (entry.kind()) {
              case FILE -> "-";
              case FOLDER -> "d";
              case LINK -> "l";
              case SPECIAL -> "?";
            });
    for (int at = 0; at < 9; at++) {
      mode.append((entry.mode() & (0400 >> at)) == 0 ? '-' : "rwx".charAt(at % 3));
    }
    return mode.toString();
  }
}
