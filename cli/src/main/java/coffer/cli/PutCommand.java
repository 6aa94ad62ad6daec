package coffer.cli;

import coffer.files.Entry;
import coffer.files.Session;
import coffer.files.Streams;
import coffer.files.Upload;
import coffer.fs.SharedHistory.Moment;
import coffer.internal.BytePaths;
import coffer.mount.Sessions;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "put",
    description = {
      "Save a file or folder into a vault, without mounting it.",
      "It replaces files of the same name, each all at once. Asks for the password only if the"
          + " vault is locked."
    },
    footer =
        "%nExamples:%n  coffer put ~/Dropbox/vault tax.pdf docs/%n  pg_dump shop | coffer put"
            + " ~/Dropbox/vault - backups/shop.sql")
final class PutCommand extends SessionCommand {
  @Parameters(
      index = "1",
      paramLabel = "SOURCE",
      converter = Arguments.InVault.class,
      description = "A file or folder; - is standard input.")
  private Path source = Path.of("");

  @Parameters(
      index = "2",
      paramLabel = "PATH",
      description = "The copy, or a folder for it. A folder's contents go straight into PATH.")
  private String path = "";

  @Override
  boolean changesFiles() {
    return true;
  }

  @Override
  void run(Sessions sessions) throws VaultException {
    String to = inside(sessions, path);
    checkSource(sessions);
    try (Session session = sessions.open(Session.Access.WRITE)) {
      if (!Files.isDirectory(source) || isPiped()) {
        to = nameIn(session, to);
      }
      if (isPiped()) {
        var _ = session.write(to, 0600, true, standardInput());
      } else {
        new Upload(session, Coffer::say, () -> false).copy(source, to);
      }
      session.commit();
    }
  }

  /** Ctrl-C ends the pipe's writer too. We have to end before that passes for the file's end. */
  private static Session.Source standardInput() {
    Session.Source in =
        Streams.from(new FileInputStream(FileDescriptor.in).getChannel(), "standard input");
    return room -> {
      in.fill(room);
      if (room.position() == 0) {
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100));
      }
    };
  }

  private boolean isPiped() {
    return SecretText.isStandardInput(source);
  }

  private void checkSource(Sessions sessions) throws VaultException {
    if (password.isFrom(isPiped() ? Path.of("/dev/stdin") : source)
        && !Files.isRegularFile(source)) {
      throw Coffer.misuse(
          "The password and the file cannot both come from standard input. Put the password in a"
              + " file.");
    }
    if (isPiped()) {
      return;
    }
    if (!Files.exists(source)) {
      throw VaultException.cannot("read " + source, new NoSuchFileException(source.toString()));
    }
    if (Files.isDirectory(source)) {
      Path folder = SafeFiles.canonical(source);
      Path stored = SafeFiles.canonical(vault);
      if (stored.startsWith(folder) || folder.startsWith(stored)) {
        throw new VaultException(
            folder + " holds the vault's own folder, or lies in it. Choose another.");
      }
      requireApartFromMount(sessions, folder);
    }
  }

  /** A file goes into a folder under its own name. */
  private String nameIn(Session session, String to) throws VaultException {
    if (!path.endsWith("/") && !isFolder(session, to)) {
      return to;
    }
    if (isPiped()) {
      throw Coffer.misuse(path + " is a folder. Give the file's name too.");
    }
    return Entry.join(to, BytePaths.text(Objects.requireNonNull(source.getFileName())));
  }

  private static boolean isFolder(Session session, String path) throws VaultException {
    try {
      return session.find(Moment.NOW, path, true) instanceof Entry there && there.isFolder();
    } catch (VaultException e) {
      if (e.reason() == Reason.DAMAGED) {
        return false; // A file that has gone missing may be saved anew.
      }
      throw e;
    }
  }
}
