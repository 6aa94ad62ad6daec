package coffer.mount;

import coffer.posix.Descriptor;
import coffer.posix.Owner;
import coffer.vault.DeviceHome;
import coffer.vault.PrivateFolder;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.List;

/**
 * A folder for control sockets.
 *
 * @param prefix starts the names of one home's sockets, in a folder that a user's homes share
 */
record SocketFolder(Path path, String prefix) {
  private static final String SUFFIX = ".sock";

  /**
   * The home's own, then the spare ones for when that cannot be written. Not the runtime directory:
   * cron and sudo lack one, and logging out removes it.
   */
  static List<SocketFolder> of(DeviceHome home) {
    String name = "coffer-" + Owner.processUser();
    String prefix = Control.key(home.state()) + "-";
    return List.of(
        new SocketFolder(home.state().resolve("run"), ""),
        new SocketFolder(Path.of("/tmp", name), prefix),
        new SocketFolder(Path.of("/dev/shm", name), prefix));
  }

  /** Anyone could have made a spare folder first, and must not stop a command by that. */
  boolean isSpare() {
    return !prefix.isEmpty();
  }

  /** A link in a spare folder's place could lead to any folder of this user's. */
  void requirePrivate(Descriptor opened) throws VaultException, IOException {
    if (isSpare() && Files.isSymbolicLink(path)) {
      throw new NotDirectoryException(path.toString());
    }
    PrivateFolder.require(opened, path);
  }

  /** {@code key} is a vault's {@link Control#key}. */
  String nameOf(String key) {
    return prefix + key + SUFFIX;
  }

  /** Of the vaults that have a socket here. */
  List<String> keys() throws IOException {
    return SafeFiles.list(path).stream()
        .map(file -> file.getFileName().toString())
        .filter(name -> name.startsWith(prefix) && name.endsWith(SUFFIX))
        .map(name -> name.substring(prefix.length(), name.length() - SUFFIX.length()))
        .toList();
  }
}
