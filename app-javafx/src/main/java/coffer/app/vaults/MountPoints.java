package coffer.app.vaults;

import coffer.app.core.Folders;
import coffer.app.settings.VaultSettings;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Chooses where a newly added vault shows its files. */
final class MountPoints {
  private MountPoints() {}

  static Path propose(Path vault, List<VaultSettings> others, Folders folders) {
    Path base = folders.home().resolve("Coffer");
    if (Vault.exists(base) || Files.isRegularFile(base)) {
      base = folders.home().resolve("Coffer files");
    }
    String name = Folders.nameOf(vault);
    Path candidate = base.resolve(name);
    for (int number = 2; isTaken(candidate, others); number++) {
      candidate = base.resolve(name + " " + number);
    }
    return candidate;
  }

  private static boolean isTaken(Path candidate, List<VaultSettings> others) {
    try {
      return others.stream().anyMatch(other -> other.mountPoint().equals(candidate))
          || (Files.exists(candidate) && SafeFiles.hasEntries(candidate));
    } catch (IOException _) {
      return true;
    }
  }
}
