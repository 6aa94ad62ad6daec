package coffer.fs;

import coffer.journal.Chains;
import coffer.journal.Head;
import coffer.journal.Key;
import coffer.journal.Notary;
import coffer.journal.Verdict;
import coffer.journal.Version;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What an audit reads of a sealed vault. The vault may be in use meanwhile. */
public abstract class Evidence {
  /**
   * One stored version.
   *
   * @param copy whether it shows as a conflict copy, and not under the name itself
   * @param version null unless it is whole, and could be read
   * @param verdict a {@link Verdict} in lower case; or else damaged, unreadable or busy
   */
  public record Held(String storedPath, boolean copy, @Nullable Version version, String verdict) {}

  /** What is stored under one name, and what the newest records say should be. */
  public record Named(Key key, String path, List<Held> held, List<Head> expected) {}

  /** Empty unless the vault has a journal. */
  public static Optional<Evidence> of(CryptoFileSystem fs) {
    return fs.evidence();
  }

  protected Evidence() {}

  public abstract Notary notary();

  /** Whether nothing can be late. */
  public abstract boolean isAlone();

  /** The verified segments, and every fault: also one that only this device's memory shows. */
  public abstract Chains chains() throws IOException;

  public abstract String plainName(Key key);

  /** Tells of every name, stored or recorded, in each folder that the top of the vault leads to. */
  public abstract void inventory(Consumer<Named> visitor) throws IOException;
}
