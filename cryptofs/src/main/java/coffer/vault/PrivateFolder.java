package coffer.vault;

import static coffer.core.store.Permissions.OWNER_ALL;

import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Makes sure that one of the device's folders is its user's alone, whoever made it. */
public final class PrivateFolder {
  private static final int OTHERS_ANY = 0077;
  private static final int GROUP_WRITE = 0020;
  private static final int WORLD_WRITE = 0002;
  private static final int STICKY = 01000;

  private PrivateFolder() {}

  /** Goes by the open folder, so that no other can take its place meanwhile. */
  public static void require(Descriptor opened, Path folder) throws VaultException, IOException {
    Stat stat = opened.place().stat();
    if (stat.uid() != Owner.processUser()) {
      throw foreign(folder);
    }
    if ((stat.mode() & WORLD_WRITE) != 0) {
      throw open(folder);
    }
    if ((stat.mode() & OTHERS_ANY) != 0) { // As a restored backup can leave it.
      try {
        opened.place().chmod(stat.mode() & OWNER_ALL);
      } catch (PosixException e) {
        // On a read-only disk nothing new is kept, and refusing would hide nothing that is there.
        if (e.errno() != Errno.EROFS || (stat.mode() & GROUP_WRITE) != 0) {
          throw e;
        }
      }
    }
  }

  static void require(DeviceHome home) throws VaultException {
    require(home.data());
    require(home.state());
  }

  /** It need not exist yet. Whoever can write the folder around it could replace it. */
  private static void require(Path folder) throws VaultException {
    Path around = folder.getParent();
    while (around != null && !Files.isDirectory(around)) {
      around = around.getParent();
    }
    try {
      if (around != null) {
        requireTrusted(around);
      }
      if (Files.isDirectory(folder)) {
        try (Descriptor opened = Descriptor.openDirectory(folder)) {
          require(opened, folder);
        }
      }
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.makePrivate", folder), e);
    }
  }

  private static void requireTrusted(Path around) throws VaultException, IOException {
    int owner = (int) Files.getAttribute(around, "unix:uid");
    if (owner != 0 && owner != Owner.processUser()) {
      throw foreign(around);
    }
    if (((int) Files.getAttribute(around, "unix:mode") & (WORLD_WRITE | STICKY)) == WORLD_WRITE) {
      throw open(around);
    }
  }

  private static VaultException foreign(Path folder) {
    return new VaultException(Messages.get("home.otherOwner", folder));
  }

  private static VaultException open(Path folder) {
    return new VaultException(Messages.get("home.open", folder));
  }
}
