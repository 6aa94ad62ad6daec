package coffer.cli;

import coffer.mount.Mounts;
import coffer.mount.Text;
import coffer.sgx.NameBytes;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "locate",
    description = {
      "Print where a file's ciphertext is or was, or whose ciphertext a file is.",
      "Asks for the password only if the vault is locked."
    },
    footer = "%nExample:%n  coffer locate ~/Dropbox/vault taxes/2026.pdf")
final class LocateCommand extends VaultCommand {
  @Parameters(
      index = "1",
      paramLabel = "PATH",
      converter = Arguments.InVault.class,
      description =
          "A plain path, from the top of the vault or through its mount point; or a stored path"
              + " under VAULT/d.")
  private Path path = Path.of("");

  @Override
  @SuppressWarnings("SystemConsoleNull") // In JDK 25 it is null again without a terminal.
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    String found = mounts.locate(vault, path, password::current);
    String line = (System.console() != null ? Text.printable(found) : found) + '\n';
    System.out.writeBytes(NameBytes.encode(line));
    System.out.flush();
    if (found.startsWith(SafeFiles.canonical(vault) + "/d/")
        && !Files.exists(Path.of(found), LinkOption.NOFOLLOW_LINKS)) {
      Coffer.say(
          "It is gone. That is where it was stored, and the name that your provider's trash has it"
              + " under.");
    }
  }
}
