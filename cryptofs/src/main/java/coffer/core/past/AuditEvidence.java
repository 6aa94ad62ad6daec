package coffer.core.past;

import coffer.core.history.PathNames;
import coffer.core.history.Recorder;
import coffer.core.integrity.JournalEvidence;
import coffer.core.nodes.FileTree;
import coffer.core.records.Cut;
import coffer.core.records.IndexedSegment;
import coffer.core.records.PathRecords;
import coffer.core.records.Recorded;
import coffer.core.records.Recorded.Changed;
import coffer.core.records.RunRecords;
import coffer.core.shared.SharedStore;
import coffer.fs.Evidence;
import coffer.fs.Evidence.Told;
import coffer.fs.History;
import coffer.fs.History.Refusal;
import coffer.fs.Run;
import coffer.fs.TextCipher;
import coffer.journal.Chains;
import coffer.journal.Change;
import coffer.journal.Dot;
import coffer.journal.Key;
import coffer.journal.Notary;
import coffer.journal.Statement;
import coffer.journal.Version;
import coffer.sgx.internal.Messages;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** What an audit reads: the journal as it is, and the records that have left it. */
public final class AuditEvidence extends Evidence {
  private final JournalEvidence journal;
  private final Recorder recorder;
  private final SharedStore store;
  private final FileTree tree;
  private final RunNames runNames;

  public AuditEvidence(JournalEvidence journal, Recorder recorder, FileTree tree) {
    this.journal = journal;
    this.recorder = recorder;
    this.store = Objects.requireNonNull(recorder.shared);
    this.tree = tree;
    runNames = new RunNames(new TextCipher(tree.storage.format.cryptor().fileNameCryptor()));
  }

  @Override
  public Notary notary() {
    return journal.notary();
  }

  @Override
  public boolean isAlone() {
    return journal.isAlone();
  }

  @Override
  public Chains chains() throws IOException {
    return journal.chains();
  }

  @Override
  public List<Chains.Fault> knownFaults() throws IOException {
    Set<Chains.Fault> all = new LinkedHashSet<>(journal.knownFaults());
    all.addAll(recorder.withShared(store::faults));
    return List.copyOf(all);
  }

  @Override
  public String plainName(Key key) {
    return journal.plainName(key);
  }

  @Override
  public void inventory(Consumer<Named> visitor) throws IOException {
    journal.inventory(visitor);
  }

  @Override
  public List<Chains.Segment> archived(Chains present, Runnable pulse) throws IOException {
    Set<String> hashes =
        present.segments().stream().map(one -> one.envelope().hash()).collect(Collectors.toSet());
    return store.archive.isEmpty()
        ? List.of()
        : recorder.withShared(() -> store.archive.read(hashes, pulse));
  }

  @Override
  public Map<Dot, String> copyNames() throws IOException {
    return recorder.withShared(() -> store.index.copies().all());
  }

  @Override
  public long completeSince() throws IOException {
    return recorder.withShared(store.index::lastGap);
  }

  @Override
  public List<Told> search(Filter filter, Runnable pulse) throws IOException {
    return recorder.withShared(
        () -> {
          PathRecords paths = new PathRecords(store.index, tree.view);
          long since = Objects.requireNonNullElse(filter.since(), Long.MIN_VALUE);
          Predicate<Changed> wanted =
              change -> change.time() >= since && change.basis() != Recorded.Basis.INFERRED;
          List<String> path = PathNames.split(Objects.requireNonNullElse(filter.path(), "/"));
          List<Changed> found =
              path.isEmpty() ? since(since, wanted, pulse) : paths.under(path, wanted);
          if (found.isEmpty()
              && !path.isEmpty()
              && paths.under(path, _ -> true).isEmpty()
              && store.faults().isEmpty()) {
            throw new Refusal(Messages.get("audit.noMatch", filter.path()));
          }
          Cache<Key, Map<Dot, Version>> versions =
              CacheBuilder.newBuilder().maximumSize(1000).build();
          List<Told> all = new ArrayList<>();
          for (Changed change : found) {
            pulse.run();
            String member = store.index.memberOf(change.stream());
            if (filter.members() == null || filter.members().contains(member)) {
              all.add(tell(change, member, paths, versions));
            }
          }
          return all;
        });
  }

  @Override
  public void record(Run run) throws IOException {
    tree.requireWritable();
    store.stateOnly(runNames.encrypt(run, History.micros(Instant.now())));
  }

  @Override
  public List<Run.Signed> runs(long since) throws IOException {
    return recorder.withShared(
        () -> {
          List<Run.Signed> all = new ArrayList<>();
          for (RunRecords.Row row : store.index.runs().since(since)) {
            IndexedSegment segment = store.index.segment(row.stream(), row.sequence());
            all.add(
                new Run.Signed(
                    plainRun(row.ran()),
                    row.ran().time(),
                    store.index.memberOf(row.stream()),
                    segment == null ? null : segment.hash()));
          }
          return all;
        });
  }

  @Override
  public Run plainRun(Statement.Ran ran) {
    return runNames.decrypt(ran);
  }

  private List<Changed> since(long time, Predicate<Changed> wanted, Runnable pulse)
      throws IOException {
    List<Changed> found = new ArrayList<>();
    store.index.eachSegment(
        0,
        segment -> {
          pulse.run();
          for (Recorded record :
              segment.time() >= time ? store.index.in(segment) : List.<Recorded>of()) {
            if (record instanceof Changed change && wanted.test(change)) {
              found.add(change);
            }
          }
          return true;
        });
    return found;
  }

  private Told tell(
      Changed row, String member, PathRecords paths, Cache<Key, Map<Dot, Version>> versions)
      throws IOException {
    Change change = row.change();
    Key key =
        store.index.copies().nameOf(change.dot(), Cut.NOW) instanceof String copy
            ? new Key(change.key().directoryId(), copy)
            : change.key();
    Version replaced = null;
    if (change.version() == null && !change.parents().isEmpty()) {
      Map<Dot, Version> known = versions.getIfPresent(change.key());
      if (known == null) {
        known = new HashMap<>();
        for (Recorded earlier : store.index.of(change.key())) {
          if (earlier instanceof Changed one && one.change().version() instanceof Version version) {
            known.put(one.change().dot(), version);
          }
        }
        versions.put(change.key(), known);
      }
      replaced = known.get(change.parents().getFirst());
    }
    return new Told(
        change,
        member,
        store.index.segment(row.stream(), row.sequence()) instanceof IndexedSegment segment
            ? segment.hash()
            : null,
        paths.pathOf(key, row),
        change.other() instanceof Key other ? paths.pathOf(other, row) : null,
        replaced);
  }
}
