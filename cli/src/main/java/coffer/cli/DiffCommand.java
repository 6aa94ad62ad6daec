package coffer.cli;

import coffer.fs.SharedHistory.Difference;
import coffer.fs.SharedHistory.Moment;
import coffer.mount.Mounts;
import coffer.mount.Snapshots;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

@Command(
    name = "diff",
    description = {
      "List what differs between two moments of a sealed vault.",
      "Asks for the password only if the vault is locked."
    },
    footer =
        "%nExamples:%n  coffer diff ~/Dropbox/vault before-cleanup%n  coffer diff ~/Dropbox/vault"
            + " 2026-03-01 '2h ago'")
final class DiffCommand extends VaultCommand {
  /** The JSON output, which programs depend on: add to it, and change nothing. */
  private record Report(String from, @Nullable String to, List<Difference> changes) {}

  @Parameters(
      index = "1",
      paramLabel = "FROM",
      description = "A snapshot's name, or a time such as '2026-03-01 14:30' or '2h ago'.")
  private String from = "";

  @Parameters(
      index = "2",
      arity = "0..1",
      paramLabel = "TO",
      description = "Likewise. Default: now.")
  private @Nullable String to;

  @Option(names = "--json", description = "Print one object.")
  private boolean json;

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    List<Difference> all =
        new Snapshots(home, vault, password::current)
            .diff(moment(from), to == null ? Moment.NOW : moment(to));
    if (json) {
      Json.print(new Report(from, to, all));
      return;
    }
    for (Difference one : all) {
      String slash = one.kind().equals("folder") ? "/" : "";
      String old = one.oldPath() == null ? "" : one.oldPath() + slash + " -> ";
      System.out.printf(
          "%-10s  %s%n",
          one.change().name().toLowerCase(Locale.ROOT), Text.printable(old + one.path() + slash));
    }
    if (all.isEmpty()) {
      Coffer.say("Nothing differs.");
    }
  }

  private static Moment moment(String text) {
    try {
      return new Moment(text, new Times().convert(text));
    } catch (TypeConversionException _) {
      return new Moment(text, null);
    }
  }
}
