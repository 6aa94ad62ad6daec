package coffer.core.store;

import coffer.fs.History;
import coffer.posix.Descriptor;
import coffer.posix.Stat;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What is known of the file system that holds the vault's folder. */
public final class BackingStore {
  private static final Set<String> NETWORK_TYPES =
      Set.of("nfs", "nfs4", "cifs", "smb3", "9p", "ceph", "afs", "lustre");

  private final Descriptor vault;
  private volatile @Nullable Boolean remote;

  /** True until it has been tried. */
  public volatile boolean keepsModes = true;

  BackingStore(Descriptor vault) {
    this.vault = vault;
  }

  /** Whether reading a stored file may download it. */
  public boolean isRemote() {
    Boolean known = remote;
    if (known == null) {
      try {
        known =
            vault.place().stat().isOnFuseStore()
                || NETWORK_TYPES.contains(Files.getFileStore(vault.procPath()).type());
      } catch (IOException _) {
        known = false; // Keeping a version is the safer mistake.
      }
      remote = known;
    }
    return known;
  }

  /**
   * Whether the vault's folder has been made or copied since a time, which gives every file a new
   * change time. Nothing else writes a vault's configuration.
   */
  public boolean wasCopiedAfter(long time) throws IOException {
    for (String name : Set.of("vault.coffer", "vault.cryptomator")) {
      if (vault.place().resolve(name).statIfExists() instanceof Stat stat
          && History.micros(stat.changed()) > time) {
        return true;
      }
    }
    return false;
  }
}
