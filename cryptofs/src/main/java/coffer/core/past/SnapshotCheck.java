package coffer.core.past;

import coffer.core.history.Recorder;
import coffer.core.records.Life;
import coffer.core.records.Lives;
import coffer.core.records.Recorded;
import coffer.core.shared.Assembly;
import coffer.core.shared.SharedStore;
import coffer.core.shared.Statements.Keeper;
import coffer.core.shared.Statements.Snapshot;
import coffer.core.store.Directory;
import coffer.core.store.HistoryFolder;
import coffer.fs.Health.Item;
import coffer.fs.Health.Severity;
import coffer.fs.History.Refusal;
import coffer.journal.Version;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads the replaced versions that snapshots hold, to find any that could not be given back. */
public final class SnapshotCheck {
  private static final String KIND = "incomplete-snapshot";

  /** How long sync may take to bring what another device has replaced. */
  private static final Duration GRACE = Duration.ofMinutes(30);

  private record Lacking(String path, boolean mayArrive) {}

  private final Recorder recorder;
  private final SharedStore store;
  private final Runnable pulse;
  private final Map<Version, Boolean> readable = new HashMap<>();

  // The records of the directory that is being gone through.
  private String directory = "/";
  private Map<String, List<Recorded>> records = Map.of();

  public SnapshotCheck(Recorder recorder, Runnable pulse) {
    this.recorder = recorder;
    this.store = Objects.requireNonNull(recorder.shared);
    this.pulse = pulse;
  }

  /** One finding for each snapshot that is not whole. */
  public List<Item> run() {
    List<Item> found = new ArrayList<>();
    try {
      List<Snapshot> all =
          store.isPinning() || store.isBehind()
              ? recorder.withShared(store.statements::snapshots)
              : List.of();
      for (Snapshot snapshot : all) {
        if (snapshot.keeper() == Keeper.ALL) {
          found.addAll(recorder.withShared(() -> check(snapshot)));
        }
      }
    } catch (IOException e) {
      if (store.isPinning()) {
        found.add(
            item(
                Severity.UNCHECKED,
                "/",
                Messages.get("snapshot.unreadable", e.getMessage()),
                null));
      }
    }
    return found;
  }

  private List<Item> check(Snapshot snapshot) throws IOException {
    String advice = Messages.get("snapshot.incomplete.advice");
    if (!store.index.hasAllOf(snapshot.cut())) {
      return List.of(
          item(
              severity(isRecent(snapshot.time())),
              "/",
              Messages.get("snapshot.lacksRecords", snapshot.name()),
              advice));
    }
    List<Lacking> lacking = new ArrayList<>();
    directory = "/";
    store
        .at(snapshot.cut())
        .walk(
            Directory.ROOT_ID,
            "",
            (path, entry) -> {
              pulse.run();
              if (entry.folder().isEmpty()
                  && endOf(entry.life()) instanceof Recorded end
                  && !isReadable(entry.life().version())) {
                lacking.add(new Lacking(path, !store.isOwn(end) && isRecent(end.time())));
              }
            });
    if (lacking.isEmpty()) {
      return List.of();
    }
    String problem =
        lacking.size() == 1
            ? Messages.get("snapshot.lacksFile", snapshot.name())
            : Messages.get("snapshot.lacksFiles", snapshot.name(), lacking.size() - 1);
    return List.of(
        item(
            severity(lacking.stream().allMatch(Lacking::mayArrive)),
            lacking.getFirst().path,
            problem,
            advice));
  }

  /** Null if the entry still has that version, which is then checked as any file is. */
  private @Nullable Recorded endOf(Life held) throws IOException {
    String id = held.start().key().directoryId();
    if (!id.equals(directory)) {
      records = store.index.in(id);
      directory = id;
    }
    Recorded end = null;
    for (Life life : Lives.all(records.getOrDefault(held.start().key().name(), List.of()))) {
      end = life.version().equals(held.version()) ? life.end() : end;
    }
    return end;
  }

  private boolean isReadable(Version version) throws IOException {
    if (!readable.containsKey(version)) {
      try (Assembly assembly = store.contents.open(version)) {
        assembly.readAll((_, _) -> pulse.run());
        readable.put(version, true);
      } catch (Refusal _) {
        readable.put(version, false);
      }
    }
    return Boolean.TRUE.equals(readable.get(version));
  }

  private boolean isRecent(long time) {
    return Math.abs(recorder.now() - time) < GRACE.toNanos() / 1000;
  }

  private static Severity severity(boolean mayArrive) {
    return mayArrive ? Severity.DELAY : Severity.DAMAGE;
  }

  private static Item item(
      Severity severity, String path, String problem, @Nullable String advice) {
    return new Item(
        KIND, severity, path, HistoryFolder.NAME, problem, List.of(), null, false, null, advice);
  }
}
