package coffer.sync.remote;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Tells a plain folder that has been emptied from one whose drive is not plugged in. */
public final class RemoteFolder {
  private RemoteFolder() {}

  /** The mount point of the file system that has this folder, or would get it. */
  public static String driveOf(Path folder) {
    Path at = folder;
    while (!Files.exists(at) && at.getParent() instanceof Path above) {
      at = above;
    }
    try {
      at = at.toRealPath();
      Object device = Files.getAttribute(at, "unix:dev");
      while (at.getParent() instanceof Path above
          && Files.getAttribute(above, "unix:dev").equals(device)) {
        at = above;
      }
    } catch (IOException _) {
      // rclone will say what is wrong with it.
    }
    return at.toString();
  }

  /** For a folder that holds no vault: rclone would make it anew, on whatever disk is there. */
  public static void requireOn(String drive, Path folder) throws RemoteFailure {
    if ((folder.getParent() instanceof Path above && !Files.isDirectory(above))
        || !driveOf(folder).equals(drive)) {
      throw new RemoteFailure(RemoteFailure.Cause.UNPLUGGED, folder.toString());
    }
  }
}
