package coffer.cli;

import coffer.files.Session;
import coffer.files.Tree;
import coffer.fs.SharedHistory.Moment;
import coffer.mount.Sessions;
import coffer.vault.VaultException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "cat",
    description = {
      "Print files of a vault, without mounting it.",
      "Asks for the password only if the vault is locked."
    },
    footer = "%nExample:%n  coffer cat ~/Dropbox/vault docs/notes.txt --at '2h ago'")
final class CatCommand extends SessionCommand {
  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "PATH",
      description = "A file, from the top of the vault.")
  private List<String> paths = new ArrayList<>();

  @Mixin private MomentOptions when = new MomentOptions();

  @Mixin private KeyFileOption key = new KeyFileOption();

  @Override
  KeyFileOption keyFile() {
    return key;
  }

  @Override
  void run(Sessions sessions) throws VaultException {
    Moment moment = when.moment();
    List<String> inside = new ArrayList<>();
    for (String path : paths) {
      inside.add(inside(sessions, path));
    }
    try (Session session = sessions.open(Session.Access.READ)) {
      Tree tree = new Tree(session, moment);
      List<String> files = new ArrayList<>();
      for (String path : inside) { // First, so that a mistyped name prints nothing.
        files.add(tree.require(path, true).path());
      }
      StandardOutput out = new StandardOutput();
      for (String file : files) {
        session.read(moment, file, out);
      }
      tree.alerts(files::contains).forEach(alert -> Coffer.say("Warning: " + Tree.describe(alert)));
    }
  }
}
