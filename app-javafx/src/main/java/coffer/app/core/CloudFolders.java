package coffer.app.core;

import coffer.vault.SyncedFolders;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The {@link SyncedFolders} of the app's user. */
public final class CloudFolders {
  /** A folder, and the service that syncs it. */
  public record Synced(String service, Path path) {}

  private CloudFolders() {}

  public static List<Synced> find(Folders folders) {
    return search(folders).all().stream().map(CloudFolders::synced).toList();
  }

  /** The synced folder that a path lies in, if any. */
  public static Optional<Synced> around(Path path, Folders folders) {
    return search(folders).around(path).map(CloudFolders::synced);
  }

  private static SyncedFolders search(Folders folders) {
    return SyncedFolders.find(folders.home(), folders.config(), folders.state());
  }

  private static Synced synced(SyncedFolders.Folder folder) {
    return new Synced(folder.service(), folder.path());
  }
}
