package coffer.core;

import coffer.core.check.VaultCheck;
import coffer.core.crash.Crash;
import coffer.core.crash.CrashRecovery;
import coffer.core.crash.UndoLog;
import coffer.core.history.HistoryFolderMemory;
import coffer.core.history.HistoryService;
import coffer.core.history.Recorder;
import coffer.core.integrity.JournalEvidence;
import coffer.core.integrity.JournalFolderMemory;
import coffer.core.integrity.JournalLinks;
import coffer.core.integrity.JournalObserver;
import coffer.core.integrity.JournalRecovery;
import coffer.core.integrity.JournalVerifier;
import coffer.core.integrity.OpenAlerts;
import coffer.core.local.LinkFile;
import coffer.core.local.SpecialNames;
import coffer.core.nodes.AttributeKeeper;
import coffer.core.nodes.ConflictOrigins;
import coffer.core.nodes.FileTree;
import coffer.core.nodes.FileTree.Features;
import coffer.core.nodes.Inode;
import coffer.core.nodes.NodeTable;
import coffer.core.nodes.TreeObserver;
import coffer.core.past.AuditEvidence;
import coffer.core.past.PastService;
import coffer.core.past.SnapshotCheck;
import coffer.core.store.AttributeProbe;
import coffer.core.store.CrashSafety;
import coffer.core.store.Entry;
import coffer.core.store.Membership;
import coffer.core.store.Names;
import coffer.core.store.Storage;
import coffer.core.store.StructureSync;
import coffer.core.store.WitnessLink;
import coffer.core.view.PathLocator;
import coffer.core.view.View;
import coffer.core.watch.FolderWatcher;
import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Evidence;
import coffer.fs.Format;
import coffer.fs.Health;
import coffer.fs.History;
import coffer.fs.Locator;
import coffer.fs.Meter;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.fs.Origin;
import coffer.fs.OutsideChange;
import coffer.fs.SharedHistory;
import coffer.fs.StoreLimit;
import coffer.fs.TextCipher;
import coffer.fs.Verifier;
import coffer.fs.WitnessState;
import coffer.internal.Outsider;
import coffer.journal.Journal;
import coffer.journal.Notary;
import coffer.posix.Descriptor;
import coffer.posix.PosixException;
import coffer.posix.Space;
import com.google.common.io.Closer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The one place that wires a file tree to crash safety, the journal and the history. */
final class Engine extends CryptoFileSystem {
  final FileTree tree;
  final Recorder recorder;
  final @Nullable JournalObserver observer;
  private final Path path;
  private final Storage storage;
  private final DeviceState local;
  private final Closer parts;

  private final @Nullable JournalVerifier verifier;
  private final SpecialNames names;
  private final Locator locator;
  private final OpenAlerts openAlerts;
  private volatile @Nullable String indexRebuilt;
  private volatile @Nullable FolderWatcher watcher;
  private boolean ready;

  /** Each part goes into {@code parts} as it is made, so that failing closes what locking would. */
  Engine(
      Closer parts,
      Path path,
      Descriptor vault,
      Format format,
      DeviceState local,
      boolean readOnly,
      Consumer<DamageException> report)
      throws IOException {
    this.path = path;
    this.local = local;
    this.parts = parts;
    Closer afterJournal = parts.register(Closer.create());
    Path state = local.folder.path();
    // Both refuse a later format, before anything is written.
    local.requireKnownFormat();
    if (!readOnly && format.notary() != null && local.hasRecordedChanges()) {
      Journal.expectLedger(state);
    }
    Journal journal =
        format.notary() instanceof Notary notary
            ? new Journal(
                vault.place(),
                state,
                !readOnly,
                format.cryptor(),
                notary,
                problem -> {
                  indexRebuilt = problem;
                  report.accept(new DamageException(DamageException.Category.NOTICE, "", problem));
                })
            : null;
    if (journal != null) {
      parts.register(journal::close);
    }
    WitnessLink witnessLink = new Membership(format.notary()).witnessLink();
    parts.register(witnessLink::finish);
    StructureSync structure = new StructureSync(vault);
    Crash crash = readOnly ? null : new Crash(local.undoFolder());
    UndoLog log =
        crash == null
            ? null
            : new UndoLog(
                vault, format.cryptor(), structure, local.undoFolder(), crash.segments, report);
    if (log != null) {
      parts.register(() -> finish(log));
    }
    storage =
        new Storage(
            vault,
            format,
            structure,
            log != null ? log : new CrashSafety.None(local.isUnsettled()));
    if (log != null && crash != null && crash.happened()) {
      mend(crash, log, report);
    }
    View view =
        new View(
            storage,
            journal == null ? Names.Recorded.NONE : JournalObserver.namesIn(journal),
            report);
    afterJournal.register(view.links::close);
    NodeTable nodes = new NodeTable();
    openAlerts = new OpenAlerts(state);
    observer =
        journal == null
            ? null
            : new JournalObserver(storage, view, nodes, journal, openAlerts, report);
    recorder =
        parts.register(
            new Recorder(path, storage, view, nodes, observer, local.folder, readOnly, report));
    Features features;
    if (observer == null) {
      LinkFile links = new LinkFile(view, state, !readOnly);
      parts.register(links::close);
      features =
          new Features(
              TreeObserver.NONE,
              recorder,
              new HistoryFolderMemory(view, recorder),
              AttributeKeeper.NONE,
              links);
    } else {
      features =
          new Features(
              observer,
              recorder,
              new JournalFolderMemory(view, observer, report),
              observer.attributes,
              new JournalLinks(view, observer));
    }
    tree = new FileTree(path, storage, view, nodes, features, readOnly, report);
    if (recorder.shared != null) {
      recorder.shared.onSnapshot(tree.writes::beginVersions);
    }
    names = new SpecialNames(tree, state);
    parts.register(names::close);
    locator = new PathLocator(view);
    verifier = observer == null ? null : new JournalVerifier(tree, observer);
    if (crash != null) {
      recorder.start(crash.happened());
    } else if (journal != null) {
      journal.onArrival(_ -> {});
    }
    if (observer != null) {
      observer.journal.finishOpening();
      if (readOnly && local.isInFlight()) {
        observer.journal.expectCompany();
      }
      observer.reporter.announceJournal();
    }
    if (log != null && crash != null) {
      resume(crash, log);
    }
    if (observer instanceof JournalObserver opened) {
      witnessLink.follow(opened.journal, () -> opened.policy.poll(true));
    }
    ready = true;
  }

  @Override
  public Node root() {
    return tree.root;
  }

  @Override
  public Node node(long id) throws PosixException {
    return SpecialNames.owns(id) ? names.node(id) : tree.nodes.get(id);
  }

  @Override
  public void forget(long id, long count) throws IOException {
    if (SpecialNames.owns(id)) {
      names.forget(id, count);
    } else {
      tree.nodes.forget(id, count);
    }
  }

  @Override
  public long[] surplusNodes(int kept) {
    return tree.nodes.surplus(kept);
  }

  @Override
  public void giveWayWhile(BooleanSupplier isBusy) {
    recorder.giveWayWhile(isBusy);
  }

  @Override
  public Namespace namespace() {
    return names;
  }

  @Override
  public boolean keepsAttributes() {
    return tree.keeper.keepsAny();
  }

  @Override
  public void watch(Consumer<OutsideChange> listener) {
    if (watcher == null && !storage.backingStore.isRemote()) {
      try {
        FolderWatcher made =
            new FolderWatcher(
                tree, observer, () -> recorder.isRestoring() || Outsider.isCalling(), listener);
        watcher = made;
        made.start();
      } catch (PosixException _) {
        // The user's programs have taken all that the kernel allows. Lookups find every change.
      }
    }
  }

  @Override
  public boolean isWatched(Node directory) {
    return watcher instanceof FolderWatcher running && running.isWatching((Inode) directory);
  }

  @Override
  public Optional<Verifier> verifier() {
    return Optional.ofNullable(verifier);
  }

  @Override
  public Optional<WitnessState> witness() {
    return storage.membership.witnessLink().state(false);
  }

  @Override
  public List<Alert> alerts() throws IOException {
    List<Alert> alerts = new ArrayList<>(tree.ofState());
    if (verifier != null && storage.folders.isPresent()) {
      alerts.addAll(verifier.alerts());
    }
    tree.deletedFolders.poll();
    return alerts;
  }

  @Override
  public Origin.Known originsOf(String storedPath) {
    return tree.view.conflicts.copyAt(storedPath) instanceof Entry copy
        ? ConflictOrigins.of(tree, copy)
        : Origin.Known.NOTHING;
  }

  @Override
  public Locator locator() {
    return locator;
  }

  @Override
  public void prepareToServe() {
    if (observer != null) {
      observer.journal.noticesAreShown();
    }
    storage.vault.keepRecentFolders();
    local.folder.keepRecentFolders();
    tree.view.links.startSurvey();
  }

  @Override
  public void rescan() {
    tree.rescan();
  }

  @Override
  public Space space() throws IOException {
    return storage.vault.space();
  }

  @Override
  public void sync(Node directory) throws IOException {
    tree.sync((Inode) directory);
  }

  @Override
  public void flush() throws IOException {
    storage.crashSafety.checkpoint();
  }

  @Override
  public void close() throws IOException {
    try (parts) {
      if (watcher instanceof FolderWatcher running) {
        running.close();
      }
      openAlerts.save();
      tree.view.links.stopSurveys();
      tree.nodes.forgetAll();
      if (!tree.readOnly) {
        storage.drafts.sweep();
        recordLastChanges();
      }
    }
  }

  @Override
  protected Health check(boolean repair, Meter meter) throws IOException {
    WitnessState witness = storage.membership.witnessLink().state(true).orElse(null);
    Health found = VaultCheck.run(tree, verifier, repair, meter);
    Meter.Reading done =
        new Meter.Reading(found.files(), found.files(), found.bytes(), found.bytes());
    List<Health.Item> ofSnapshots =
        observer == null || !storage.folders.isPresent()
            ? List.of()
            : new SnapshotCheck(recorder, () -> meter.show(done)).run();
    if (witness != null && witness.state() == WitnessState.State.BEHIND) {
      // For how long as of now, since the caller holds that against the time of the last sync.
      witness = storage.membership.witnessLink().state(false).orElse(witness);
    }
    return new Health(
            found.folders(), found.files(), found.bytes(), found.findings(), indexRebuilt, witness)
        .and(ofSnapshots);
  }

  @Override
  protected List<Health.Item> orphans() throws IOException {
    return VaultCheck.orphans(tree, verifier);
  }

  @Override
  protected Optional<Evidence> evidence() {
    return verifier == null
        ? Optional.empty()
        : Optional.of(new AuditEvidence(new JournalEvidence(tree, verifier), recorder, tree));
  }

  @Override
  protected TextCipher textCipher() {
    return new TextCipher(storage.format.cryptor().fileNameCryptor());
  }

  @Override
  protected History.Service history() {
    return new HistoryService(tree, recorder);
  }

  @Override
  protected Optional<SharedHistory> sharedHistory() {
    return Optional.ofNullable(observer)
        .map(found -> new PastService(path, tree, recorder, found.journal, this));
  }

  @Override
  protected Set<StoreLimit> storeLimits(Path vault) throws IOException {
    Set<StoreLimit> limits =
        tree.readOnly
            ? EnumSet.noneOf(StoreLimit.class)
            : AttributeProbe.limits(storage.drafts, vault);
    storage.backingStore.keepsModes = !limits.contains(StoreLimit.NO_MODES);
    if (keepsAttributes()) {
      limits.retainAll(Set.of(StoreLimit.NO_OWNERS));
    }
    return limits;
  }

  /** Before the history closes, since that shares only what is recorded. */
  private void recordLastChanges() {
    try {
      if (observer != null && storage.crashSafety.isChanging()) {
        flush();
      }
    } catch (IOException _) {
      // Closing the undo log tries again, and reports it.
    }
  }

  /** After a failed opening, the log is left to the next. */
  private void finish(UndoLog log) throws IOException {
    if (ready) {
      log.close();
    } else {
      log.abandon();
    }
  }

  private void mend(Crash crash, UndoLog undo, Consumer<DamageException> report)
      throws IOException {
    undo.enterIfPossible(); // Mending can be interrupted too.
    try {
      Path kept = local.folder.path().resolve("torn");
      if (!new CrashRecovery(storage, crash, AttributeProbe.isComplete(path), kept, report)
          .settle()) {
        undo.keepAll();
      }
    } finally {
      undo.leave();
    }
  }

  /** Starts writing again from where the last mount ended, cleanly or not. */
  private void resume(Crash crash, UndoLog undo) throws IOException {
    if (observer != null && crash.happened()) {
      try {
        var _ = storeLimits(path);
      } catch (PosixException _) {
        // As on a full disk. Most stores keep modes.
      }
      new JournalRecovery(storage, tree.view, observer, crash).reconcile();
    }
    undo.start(new Checkpoints(observer, recorder));
    try {
      if (crash.happened() || !crash.segments.isEmpty()) {
        undo.checkpoint();
      }
    } catch (UndoLog.Postponed _) {
      // A full disk must not keep anyone from freeing it.
    }
  }
}
