package coffer.fs;

import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;

/** An attribute that the file system under a vault does not keep. */
public enum StoreLimit {
  NO_MODES,
  NO_OWNERS,
  NO_TIMES,
  COARSE_TIMES;

  /**
   * Tries each on an empty draft, which is gone again at once. Empty if the vault is read-only,
   * where no attribute can be set anyway.
   */
  public static Set<StoreLimit> of(CryptoFileSystem fs, Path vault) throws IOException {
    return fs.storeLimits(vault);
  }

  /** For the user, as a clause. */
  public String warning() {
    return switch (this) {
      case NO_MODES -> Messages.get("store.noModes");
      case NO_OWNERS -> Messages.get("store.noOwners");
      case NO_TIMES -> Messages.get("store.noTimes");
      case COARSE_TIMES -> Messages.get("store.coarseTimes");
    };
  }
}
