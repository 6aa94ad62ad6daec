package coffer.fs;

import coffer.posix.PosixException;
import coffer.posix.Space;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * An unlocked vault, as a tree of {@link Node}s. Safe for any number of threads. It checks no
 * permissions: that is for whoever serves it to several users.
 *
 * <p>Operations fail with a {@link PosixException} or a {@link DamageException}.
 */
public abstract class CryptoFileSystem implements Closeable {
  public static final int MAX_NAME_BYTES = 255;

  /** How many folders deep conversions and the history go. A mount has no such limit. */
  public static final int MAX_DEPTH = 1000;

  protected CryptoFileSystem() {}

  /** Makes the empty root directory of a new vault. */
  public static void initialize(Path vault, Format format) throws IOException {
    Provider.installed().initialize(vault, format);
  }

  /**
   * Takes over the format's cryptor and the local state, and gives both up on closing or failing.
   * Unless read-only, it first settles what a crash left in flight.
   *
   * @param report told, from any thread, of conflicts and of damage that fails no operation, such
   *     as a name left out of a listing
   */
  public static CryptoFileSystem open(
      Path vault,
      Format format,
      LocalState local,
      boolean readOnly,
      Consumer<DamageException> report)
      throws IOException {
    return Provider.installed().open(vault, format, local, readOnly, report);
  }

  /** Its id is 1, and it is never forgotten. */
  public abstract Node root();

  public abstract Node node(long id) throws PosixException;

  /** Gives back references that each {@link Found} counted. */
  public abstract void forget(long id, long count) throws IOException;

  /**
   * The ids of some nodes beyond the {@code kept} that were looked up last, for a cache of nodes to
   * forget unless they are in use. Call it after each request: it is cheap, and mostly gives none.
   */
  public abstract long[] surplusNodes(int kept);

  /** Work in the background is put off or slowed, for a while, as long as this holds. */
  public void giveWayWhile(BooleanSupplier isBusy) {}

  public abstract Namespace namespace();

  /**
   * Whether the vault itself keeps modes, times and extended attributes, whatever its store does.
   */
  public abstract boolean keepsAttributes();

  /**
   * Tells, on a thread of its own, of changes that were not made through this object, in
   * directories that have been used. It misses them on a remote store, and when there are too many.
   * Lookups find them all the same.
   */
  public abstract void watch(Consumer<OutsideChange> listener);

  /** Whether {@link #watch} tells of a directory's entries as things stand. */
  public boolean isWatched(Node directory) {
    return false;
  }

  /** Empty unless the vault has a journal. */
  public abstract Optional<Verifier> verifier();

  /** By its last answer. Empty unless the vault has a witness. */
  public Optional<WitnessState> witness() {
    return Optional.empty();
  }

  /** All that needs its user now, and lasts until its cause ends. */
  public abstract List<Alert> alerts() throws IOException;

  /**
   * For a conflict that has been reported at a stored path: which device wrote each version, as far
   * as records say by now, and when. It continues the report's message, and may be empty.
   */
  public String conflictOrigins(String storedPath) {
    return originsOf(storedPath).words();
  }

  /** The same, also as data. */
  public abstract Origin.Known originsOf(String storedPath);

  public abstract Locator locator();

  /**
   * For a process that serves this vault until it ends. Starts the search of every folder for
   * conflicts, which the first request would otherwise.
   */
  public abstract void prepareToServe();

  /** Takes in every change from outside before it returns, rather than within a second or so. */
  public abstract void rescan();

  public abstract Space space() throws IOException;

  /** Makes a directory's entries durable. */
  public abstract void sync(Node directory) throws IOException;

  /** Makes all that was written durable and records it, as happens anyway after a few seconds. */
  public abstract void flush() throws IOException;

  /** Makes all that was written durable, and destroys the keys. Nothing else may be running. */
  @Override
  public abstract void close() throws IOException;

  // For Checker, Evidence, History and the like, which are what programs call.

  protected abstract Health check(boolean repair, Meter meter) throws IOException;

  protected abstract List<Health.Item> orphans() throws IOException;

  protected abstract Optional<Evidence> evidence();

  protected abstract History.Service history();

  protected abstract Optional<SharedHistory> sharedHistory();

  protected abstract Set<StoreLimit> storeLimits(Path vault) throws IOException;

  protected abstract TextCipher textCipher();
}
