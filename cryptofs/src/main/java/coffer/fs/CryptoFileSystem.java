package coffer.fs;

import coffer.journal.Journal;
import coffer.journal.Notary;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.posix.Space;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An unlocked vault, as a tree of {@link Node}s. Safe for any number of threads. It checks no
 * permissions: that is for whoever serves it to several users.
 *
 * <p>Operations fail with a {@link PosixException} or a {@link DamageException}.
 */
public final class CryptoFileSystem implements Closeable {
  public static final int MAX_NAME_BYTES = Names.MAX_BYTES;

  /** How many folders deep conversions and the history go. A mount has no such limit. */
  public static final int MAX_DEPTH = 1000;

  final Storage storage;
  final boolean readOnly;
  final View view;
  final NodeTable nodes;
  final Recorder recorder;
  final DeletedFolders deletedFolders;
  private final Namespace namespace;
  private final Locator locator;
  private final LocalState local;
  private final @Nullable Verifier verifier;
  private final OpenAlerts openAlerts;

  private CryptoFileSystem(
      Path path,
      Storage storage,
      LocalState local,
      boolean readOnly,
      Consumer<DamageException> report)
      throws IOException {
    this.storage = storage;
    this.local = local;
    this.readOnly = readOnly;
    // Both refuse a later format, before anything is written.
    local.requireKnownFormat();
    Notary notary = storage.format.notary();
    Journal journal =
        notary == null
            ? null
            : new Journal(storage.vault.place(), local.path(), storage.format.cryptor(), notary);
    Crash crash = readOnly ? null : new Crash(local.undoFolder());
    UndoLog log = crash == null ? null : new UndoLog(storage, local.undoFolder(), crash.segments);
    storage.unsettled = readOnly && local.isUnsettled();
    try {
      if (log != null && crash != null && crash.happened()) {
        settle(crash, log, report);
      }
      view = new View(storage, report);
      recorder = new Recorder(storage, view, local, report);
      VaultFolder folder = new VaultFolder(path, storage, view.directories.root());
      Spellings spellings = new Spellings(storage.format.composesNames(), report);
      nodes = new NodeTable(storage, view, recorder, folder, spellings, readOnly);
      openAlerts = new OpenAlerts(local.path());
      locator = new Locator(view);
      JournalObserver observer = journal == null ? null : follow(journal, report);
      DeletedFolders.Memory memory =
          observer == null
              ? new HistoryFolderMemory(view, recorder)
              : new JournalFolderMemory(view, observer, report);
      deletedFolders = new DeletedFolders(view, nodes, memory, report);
      namespace = new Namespace(storage, view, nodes, deletedFolders, report);
      verifier = observer == null ? null : new Verifier(this, observer);
      if (log != null && crash != null) {
        resume(crash, log, observer, report);
        recorder.start(this, observer, crash.happened());
      } else if (journal != null) {
        journal.onArrival(_ -> {});
      }
    } catch (IOException | RuntimeException e) {
      if (log != null) {
        log.abandon();
      }
      throw e;
    }
  }

  /** Makes the empty root directory of a new vault. */
  public static void initialize(Path vault, Format format) throws IOException {
    try (Descriptor folder = Descriptor.openDirectory(vault)) {
      Storage storage = new Storage(folder, format);
      new Directories(storage).createRoot();
      storage.syncStructure();
    }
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
    Descriptor folder = null;
    try {
      folder = Descriptor.openDirectory(vault);
      return new CryptoFileSystem(vault, new Storage(folder, format), local, readOnly, report);
    } catch (IOException | RuntimeException e) {
      format.cryptor().destroy();
      local.close();
      if (folder != null) {
        folder.close();
      }
      throw e;
    }
  }

  /** Its id is 1, and it is never forgotten. */
  public Node root() {
    return nodes.root;
  }

  public Node node(long id) throws PosixException {
    return nodes.get(id);
  }

  /** Gives back references that each {@link Found} counted. */
  public void forget(long id, long count) throws IOException {
    nodes.forget(id, count);
  }

  public Namespace namespace() {
    return namespace;
  }

  /** Empty unless the vault has a journal. */
  public Optional<Verifier> verifier() {
    return Optional.ofNullable(verifier);
  }

  /** All that needs its user now, and lasts until its cause ends. */
  public List<Alert> alerts() throws IOException {
    List<Alert> alerts = new ArrayList<>(ofState());
    if (verifier != null && storage.folders.isPresent()) {
      alerts.addAll(verifier.alerts());
    }
    deletedFolders.poll();
    return alerts;
  }

  /** Those alerts that concern no entry, and are no difference from the journal. */
  List<Alert> ofState() {
    return nodes.folder.alert().map(List::of).orElseGet(storage.membership::alerts);
  }

  public Locator locator() {
    return locator;
  }

  /**
   * For a process that serves this vault until it ends. Starts the search of every folder for
   * conflicts, which the first request would otherwise.
   */
  public void prepareToServe() {
    storage.vault.keepRecentFolders();
    view.links.startSurvey();
  }

  /** Takes in every change from outside before it returns, rather than within a second or so. */
  public void rescan() {
    nodes.folder.look();
    view.rescan();
    deletedFolders.forget();
    if (storage.observer instanceof JournalObserver observer) {
      observer.policy.poll(true);
    }
  }

  public Space space() throws IOException {
    return storage.vault.space();
  }

  /** Makes a directory's entries durable. */
  public void sync(Node directory) throws IOException {
    try (Descriptor folder = directory.directory().place().open(Access.DIRECTORY)) {
      folder.sync(false);
    } catch (PosixException e) {
      if (e.errno() != Errno.ENOENT) { // A removed directory has nothing left to keep.
        throw e;
      }
    }
    storage.syncStructure();
  }

  /** Makes all that was written durable and records it, as happens anyway after a few seconds. */
  public void flush() throws IOException {
    if (storage.undo != null) {
      storage.undo.checkpoint();
    }
  }

  /** Makes all that was written durable, and destroys the keys. Nothing else may be running. */
  @Override
  public void close() throws IOException {
    try (LocalState _ = local;
        Descriptor _ = storage.vault;
        UndoLog _ = storage.undo;
        Recorder _ = recorder) {
      openAlerts.save();
      view.links.close();
      nodes.forgetAll();
      if (!readOnly) {
        storage.drafts.sweep();
      }
    } finally {
      storage.format.cryptor().destroy();
    }
  }

  private JournalObserver follow(Journal journal, Consumer<DamageException> report)
      throws IOException {
    if (readOnly && local.isInFlight()) {
      journal.expectCompany();
    }
    JournalObserver observer =
        new JournalObserver(storage, view, nodes, journal, openAlerts, report);
    storage.observer = observer;
    observer.reporter.announceJournal();
    return observer;
  }

  private void settle(Crash crash, UndoLog log, Consumer<DamageException> report)
      throws IOException {
    log.enterIfPossible(); // Mending can be interrupted too.
    try {
      if (!new CrashRecovery(storage, crash, local.path().resolve("torn"), report).settle()) {
        log.keepAll();
      }
    } finally {
      log.leave();
    }
  }

  /** Starts writing again from where the last mount ended, cleanly or not. */
  private void resume(
      Crash crash,
      UndoLog log,
      @Nullable JournalObserver observer,
      Consumer<DamageException> report)
      throws IOException {
    storage.undo = log;
    log.reportTo(report);
    if (observer != null && crash.happened()) {
      new JournalRecovery(view, observer, crash).reconcile();
    }
    log.start(observer != null ? observer : () -> () -> this);
    try {
      if (crash.happened() || !crash.segments.isEmpty()) {
        log.checkpoint();
      }
    } catch (UndoLog.Postponed _) {
      // A full disk must not keep anyone from freeing it.
    }
  }
}
