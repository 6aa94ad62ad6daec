package coffer.fs;

import java.io.IOException;
import java.util.List;

/** Authenticates all of a vault, which may be in use meanwhile, and repairs it if asked to. */
public final class Checker {
  private Checker() {}

  /** Without {@code repair} it writes nothing. The file system must stay open until it returns. */
  public static Health run(CryptoFileSystem fs, boolean repair, Meter meter) throws IOException {
    return fs.check(repair, meter);
  }

  /** The folders with contents that no walk from the top of the vault reaches. */
  public static List<Health.Item> orphans(CryptoFileSystem fs) throws IOException {
    return fs.orphans();
  }
}
