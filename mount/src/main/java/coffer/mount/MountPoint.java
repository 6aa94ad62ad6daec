package coffer.mount;

import coffer.posix.Descriptor;
import coffer.posix.Owner;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The folder under a mount. One that Coffer made is read-only whenever it shows, so that no program
 * saves plaintext into it while the vault is locked.
 */
final class MountPoint {
  private static final int CLOSED = 0500;
  private static final int OPEN = 0700;

  /** Mounts. */
  interface Mounter {
    void mount() throws VaultException;
  }

  private MountPoint() {}

  /** Refuses a bad mount point, and clears what a killed vault process left on it. */
  static void check(MountOptions options, DeviceHome home) throws VaultException {
    Path path = options.mountPoint();
    if (path.startsWith(options.vault()) || options.vault().startsWith(path)) {
      throw new VaultException(Messages.get("mountPoint.nested", options.vault(), path));
    }
    home.requireOutside(path);
    for (Optional<MountTable.Mount> old = MountTable.at(path);
        old.isPresent();
        old = MountTable.at(path)) {
      if (!old.get().isDead()) {
        throw new VaultException(
            Reason.BUSY, Messages.get("mountPoint.taken", old.get().vault(), path));
      }
      Unmounter.detach(path);
    }
    try {
      if (!Files.notExists(path) && SafeFiles.hasEntries(path)) {
        throw new VaultException(Messages.get("mountPoint.notEmpty", path));
      }
    } catch (IOException e) {
      throw unusable(path, e);
    }
  }

  static void cover(Path path, Mounter mounter) throws VaultException {
    try {
      boolean made = Files.notExists(path);
      Files.createDirectories(path);
      // Opened before mounting, it stays the folder underneath.
      try (Descriptor folder = Descriptor.openDirectory(path)) {
        Stat stat = folder.place().stat();
        boolean ours = made || (stat.permissions() == CLOSED && stat.uid() == Owner.processUser());
        if (ours) {
          folder.place().chmod(OPEN); // fusermount3 insists on it.
        }
        try {
          mounter.mount();
        } finally {
          if (ours) {
            folder.place().chmod(CLOSED);
          }
        }
      }
    } catch (IOException e) {
      throw unusable(path, e);
    }
  }

  /**
   * Until something has asked for the attributes of a new mount's top, the kernel takes it for
   * root's, and refuses its owner's chmod. Another program asks, for {@link Unmounter}'s reason.
   */
  static void lookAt(Path path) {
    try {
      new ProcessBuilder("/bin/sh", "-c", "test -d \"$0\"", path.toString())
          .directory(new File("/"))
          .start()
          .onExit()
          .join();
    } catch (IOException _) {
      // The mount works, and the first listing or stat does the same.
    }
  }

  private static VaultException unusable(Path path, IOException cause) {
    return VaultException.failed(Messages.get("cannot.useMountPoint", path), cause);
  }
}
