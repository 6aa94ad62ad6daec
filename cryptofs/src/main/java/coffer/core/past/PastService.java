package coffer.core.past;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.content.Step;
import coffer.core.history.HistoryService;
import coffer.core.history.PathNames;
import coffer.core.history.Recorder;
import coffer.core.integrity.SealedAttributes;
import coffer.core.nodes.FileTree;
import coffer.core.records.Cut;
import coffer.core.records.PathRecords;
import coffer.core.records.RecordedTree;
import coffer.core.shared.SharedStore;
import coffer.core.shared.Statements;
import coffer.core.shared.Statements.Keeper;
import coffer.fs.CryptoFileSystem;
import coffer.fs.History.Refusal;
import coffer.fs.SharedHistory;
import coffer.fs.SharedHistory.Difference;
import coffer.fs.SharedHistory.Exported;
import coffer.fs.SharedHistory.Moment;
import coffer.internal.PlainNames;
import coffer.journal.Journal;
import coffer.journal.Position;
import coffer.journal.Statement.Reach;
import coffer.posix.Stat;
import coffer.sgx.NameBytes;
import coffer.sgx.internal.Messages;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Answers what a user asks of the shared history. */
public final class PastService extends SharedHistory {
  private static final int MOST_NAME_BYTES = 100;
  private static final int MOST_SNAPSHOTS = 10_000;
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private final Path vault;
  private final FileTree tree;
  private final Recorder recorder;
  private final Journal journal;
  private final SharedStore store;
  private final Closeable whole;

  /** Closing {@code whole} locks the vault. */
  public PastService(
      Path vault, FileTree tree, Recorder recorder, Journal journal, Closeable whole) {
    this.vault = vault;
    this.tree = tree;
    this.recorder = recorder;
    this.journal = journal;
    this.store = Objects.requireNonNull(recorder.shared);
    this.whole = whole;
  }

  @Override
  public State state() throws IOException {
    return changing(() -> {});
  }

  @Override
  public State lastState() {
    recorder.awaitLook(PATIENCE);
    return store.lastState();
  }

  @Override
  public State set(Setting setting) throws IOException {
    if (!HistoryService.isDays(setting.auditDays())) {
      throw new Refusal(Messages.get("audit.badDays"));
    }
    if (!HistoryService.isDays(setting.days()) || !HistoryService.isBytes(setting.bytes())) {
      throw new Refusal(Messages.get("shared.badQuota"));
    }
    tree.requireWritable();
    return changing(
        () -> {
          recorder.settle(); // What was replaced until now goes by the setting until now.
          store.set(setting, recorder.now());
        });
  }

  @Override
  public State confirm() throws IOException {
    tree.requireWritable();
    return changing(() -> store.confirm(recorder.now()));
  }

  @Override
  public void acceptLosses() throws IOException {
    var _ = changing(() -> {}); // Which finds them.
    var _ = changing(() -> store.acceptLosses(recorder.now()));
  }

  @Override
  public void createSnapshot(String name) throws IOException {
    if (!name.equals(name.strip())
        || name.isEmpty()
        || name.startsWith("-")
        || !NameBytes.isText(name)
        || name.chars().anyMatch(Character::isISOControl)
        || name.getBytes(UTF_8).length > MOST_NAME_BYTES) {
      throw new Refusal(Messages.get("snapshot.badName"));
    }
    tree.requireWritable();
    changing(
        () -> {
          if (store
              .moments
              .find(name)
              .filter(one -> one.keeper() != Keeper.AFTER_DELETION)
              .isPresent()) {
            throw new Refusal(Messages.get("snapshot.exists", name));
          }
          if (store.statements.snapshots().size() >= MOST_SNAPSHOTS) {
            throw new Refusal(Messages.get("snapshot.tooMany"));
          }
          store.expectSnapshot(recorder.now());
          journal.catchUp(true);
          store.stateCopies();
          List<Position> positions =
              tree.writes.between(
                  () -> {
                    if (tree.storage.crashSafety.isChanging()) {
                      tree.storage.crashSafety.checkpoint();
                    }
                    journal.catchUp(true);
                    return journal.positions();
                  });
          List<Reach> reaches =
              positions.stream()
                  .filter(at -> at.sequence() > 0)
                  .map(at -> new Reach(at.stream(), at.sequence(), at.lastNumber()))
                  .toList();
          store.addSnapshot(PlainNames.composed(name), recorder.now(), reaches);
        });
  }

  @Override
  public void deleteSnapshot(String name) throws IOException {
    tree.requireWritable();
    changing(() -> store.delete(store.moments.snapshot(name), recorder.now()));
  }

  @Override
  public List<Snapshot> snapshots(Runnable pulse) throws IOException {
    return recorder.withShared(
        () -> {
          List<Snapshot> all = new ArrayList<>();
          for (Statements.Snapshot one : store.statements.snapshots()) {
            RootHash root = store.index.hasAllOf(one.cut()) ? RootHash.of(store, one, pulse) : null;
            all.add(
                new Snapshot(
                    one.name(),
                    one.time(),
                    one.member(),
                    store.nameOf(one.member()),
                    one.keeper() != Keeper.ALL,
                    root == null ? null : root.hash(),
                    root == null ? 0 : root.files(),
                    root == null ? 0 : root.bytes()));
          }
          return all;
        });
  }

  @Override
  public void require(Moment moment) throws IOException {
    var _ = recorder.withShared(() -> store.moments.cutOf(moment));
  }

  @Override
  public List<Difference> diff(Moment from, Moment to, Runnable pulse) throws IOException {
    return recorder.withShared(
        () -> {
          RecordedTree before = store.at(store.moments.cutOf(from));
          RecordedTree after = store.at(store.moments.cutOf(to));
          store.moments.requireComplete(from);
          store.moments.requireComplete(to);
          SealedAttributes sealing = new SealedAttributes(tree.storage.format.cryptor());
          return new TreeDiff(store, sealing, pulse).between(before, after);
        });
  }

  @Override
  public Exported exportToGit(Path repository, String path, Runnable pulse) throws IOException {
    List<String> top = PathNames.split(path);
    if (repository.startsWith(vault)) {
      throw new Refusal(Messages.get("export.insideVault", repository));
    }
    String vaultId = Objects.requireNonNull(tree.storage.format.notary()).roster().vaultId();
    return recorder.withShared(
        () -> {
          if (!top.isEmpty()
              && new PathRecords(store.index, tree.view).under(top, _ -> true).isEmpty()) {
            throw new Refusal(Messages.get("history.noMatch", path));
          }
          GitRepository git = GitRepository.open(repository, vaultId + PathNames.spell(top));
          return new GitExport(store, git, top, pulse).run();
        });
  }

  @Override
  public CryptoFileSystem open(Moment moment) throws IOException {
    if (!tree.readOnly) {
      throw new IllegalStateException("The vault is unlocked for writing");
    }
    Cut cut = recorder.withShared(() -> store.moments.cutOf(moment));
    Stat top = tree.root.attributes();
    tree.view.links.stopSurveys();
    journal.close(); // A reader of the ledger would keep its writer's log from shrinking.
    return new PastFileSystem(
        new PastReader(recorder, store, cut, /* alone= */ true), tree.storage, top, whole);
  }

  @Override
  public CryptoFileSystem view(Moment moment) throws IOException {
    Cut cut = recorder.withShared(() -> store.moments.cutOf(moment));
    return new PastFileSystem(
        new PastReader(recorder, store, cut, /* alone= */ false),
        tree.storage,
        tree.root.attributes(),
        () -> {});
  }

  private State changing(Step change) throws IOException {
    return recorder.withShared(
        () -> {
          change.run();
          store.changed();
          recorder.settle();
          return store.state();
        });
  }
}
