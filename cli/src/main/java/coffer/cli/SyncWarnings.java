package coffer.cli;

import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.SyncedFolders;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Warns of secrets that a sync client will upload. It refuses nothing, since scripts rely on that.
 */
final class SyncWarnings {
  private SyncWarnings() {}

  /**
   * @param keyFile holds a recovery key; null if there is none
   */
  static void give(DeviceHome home, @Nullable Path keyFile) {
    SyncedFolders synced = SyncedFolders.fromEnvironment();
    if (keyFile != null && !SecretText.isStandardInput(keyFile)) {
      synced.around(keyFile).ifPresent(folder -> ofKey(SafeFiles.canonical(keyFile), folder));
    }
    synced.around(home.data()).ifPresent(folder -> ofHome(home, folder));
  }

  private static void ofKey(Path file, SyncedFolders.Folder folder) {
    Coffer.say("");
    Coffer.say(
        "WARNING: The recovery key in %s is in a folder that is synced by %s."
            .formatted(file, folder.service()));
    Coffer.say(
        "Whoever gets it and the vault can read your files, with no password. Move it out of "
            + folder.path()
            + " now. If it was uploaded, replace it: `coffer recovery-key --replace`, or for a"
            + " Cryptomator vault `coffer convert`.");
  }

  private static void ofHome(DeviceHome home, SyncedFolders.Folder folder) {
    Coffer.say("");
    Coffer.say(
        "WARNING: Coffer keeps this device's keys in %s, in a folder that is synced by %s."
            .formatted(home.data(), folder.service()));
    Coffer.say(
        "With a copy of them, the password alone can open a sealed vault. Lock your vaults, move"
            + " Coffer's folder out of "
            + folder.path()
            + ", and name its new place in COFFER_HOME.");
  }
}
