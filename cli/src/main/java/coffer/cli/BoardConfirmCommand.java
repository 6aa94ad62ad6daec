package coffer.cli;

import coffer.vault.BoardNotices;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "confirm",
    description = "End this device's warnings about the board, as that the recovery key was used.",
    footer = "%nExample:%n  coffer board confirm ~/Dropbox/vault")
final class BoardConfirmCommand implements Callable<Integer> {
  @Parameters(paramLabel = "VAULT", description = "The vault's encrypted folder.")
  private Path vault = Path.of("");

  @Override
  public Integer call() throws VaultException {
    BoardNotices notices =
        DeviceCommand.sealed(vault, DeviceHome.fromEnvironment()).decisions().notices();
    List<BoardNotices.Notice> standing = notices.list();
    notices.confirm(standing);
    standing.forEach(notice -> Coffer.say("Confirmed that " + notice.fact()));
    if (standing.isEmpty()) {
      Coffer.say("No warning about the board stands here.");
    }
    return ExitCode.DONE;
  }
}
