package coffer.cli;

import coffer.files.Download;
import coffer.files.Entry;
import coffer.files.Session;
import coffer.files.Tree;
import coffer.fs.SharedHistory.Moment;
import coffer.internal.BytePaths;
import coffer.mount.Sessions;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "get",
    description = {
      "Copy a file or folder out of a vault, without mounting it.",
      "It replaces files of the same name. Asks for the password only if the vault is locked."
    },
    footer =
        "%nExamples:%n  coffer get ~/Dropbox/vault docs/tax.pdf .%n  coffer get ~/Dropbox/vault"
            + " docs old-docs --snapshot v1")
final class GetCommand extends SessionCommand {
  @Parameters(
      index = "1",
      paramLabel = "PATH",
      description = "A file or folder, from the top of the vault.")
  private String path = "";

  @Parameters(
      index = "2",
      paramLabel = "DEST",
      description = "The copy, or a folder for it. A folder's contents go straight into DEST.")
  private String destination = "";

  @Mixin private MomentOptions when = new MomentOptions();

  @Mixin private KeyFileOption key = new KeyFileOption();

  @Override
  KeyFileOption keyFile() {
    return key;
  }

  @Override
  void run(Sessions sessions) throws VaultException {
    Moment moment = when.moment();
    String inside = inside(sessions, path);
    Path to = destination();
    try (Session session = sessions.open(Session.Access.READ)) {
      Tree tree = new Tree(session, moment);
      Entry entry = tree.require(inside, true);
      if (entry.kind() == Entry.Kind.SPECIAL) {
        throw new VaultException(path + " is a socket or a FIFO, which has no contents to copy.");
      }
      if (entry.isFolder()) {
        requireApartFromMount(sessions, to);
      } else if (Files.isDirectory(to) || destination.endsWith("/")) {
        makeFolder(to);
        to = to.resolve(BytePaths.parse(tree.require(inside, false).name()));
      }
      new Download(
              tree,
              List.of(SafeFiles.canonical(vault), SafeFiles.canonical(sessions.home().data())),
              Coffer::say)
          .copy(entry, to);
    }
  }

  private static void makeFolder(Path folder) throws VaultException {
    try {
      Files.createDirectories(folder);
    } catch (IOException e) {
      throw VaultException.cannot("make the folder " + folder, e);
    }
  }

  private Path destination() throws VaultException {
    Path to = SafeFiles.canonical(BytePaths.parse(destination));
    if (destination.isEmpty()
        || destination.equals("-")
        || (Files.exists(to) && !Files.isDirectory(to) && !Files.isRegularFile(to))) {
      throw Coffer.misuse("DEST has to be a file or a folder. To print a file, use `coffer cat`.");
    }
    requireOutside(vault, to);
    return to;
  }

  static void requireOutside(Path vault, Path to) throws VaultException {
    if (to.startsWith(SafeFiles.canonical(vault))) {
      throw new VaultException(
          to
              + " is in the vault's own folder, from where its plain files would sync. Choose"
              + " another place.");
    }
  }
}
