package coffer.fs;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;

/** An attribute that the file system under a vault does not keep. */
public enum StoreLimit {
  NO_MODES("keeps no permissions, so chmod fails, and a new file gets the mode that it chooses"),
  NO_OWNERS("keeps no owners, so chown fails"),
  NO_TIMES("keeps no times, so setting a file's time fails"),
  COARSE_TIMES("keeps no fractions of a second, so a file's time is rounded");

  private final String text;

  StoreLimit(String text) {
    this.text = text;
  }

  /**
   * Tries each on an empty draft, which is gone again at once. Empty if the vault is read-only,
   * where no attribute can be set anyway.
   */
  public static Set<StoreLimit> of(CryptoFileSystem fs, Path vault) throws IOException {
    return fs.storeLimits(vault);
  }

  /** For the user, as a clause. */
  public String warning() {
    return "the file system under the vault " + text;
  }
}
