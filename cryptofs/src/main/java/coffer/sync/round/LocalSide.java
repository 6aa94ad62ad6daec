package coffer.sync.round;

import coffer.core.content.Operation;
import coffer.core.integrity.StoredRecords;
import coffer.fs.Meter;
import coffer.index.Index;
import coffer.posix.Place;
import coffer.sync.local.LocalFolder;
import coffer.sync.local.StateTable;
import coffer.sync.local.WorkFolder;
import coffer.vault.Mode;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** This computer's side of one round: the vault's folder, what is known of it, and its keys. */
public final class LocalSide {
  final Path path;
  final boolean sealed;
  final StateTable table;
  final LocalFolder local;
  final WorkFolder work;
  final Memory memory;
  final Progress progress;
  final Outcome outcome = new Outcome();

  /** Null while the vault is locked. */
  final @Nullable Unlocked unlocked;

  /** Null unless it is sealed too. */
  final @Nullable StoredRecords records;

  /** {@code top} is the folder at {@code path}, opened. */
  public LocalSide(
      Path path, Place top, Mode mode, StateTable table, @Nullable Unlocked unlocked, Meter meter)
      throws IOException {
    this.path = path;
    this.sealed = mode == Mode.SEALED;
    this.table = table;
    this.unlocked = unlocked;
    progress = new Progress(meter);
    records = unlocked == null ? null : unlocked.replica.records();
    local = new LocalFolder(top, progress::tick);
    work = new WorkFolder(top);
    memory = table.memory(Memory.class).orElseGet(Memory::new);
  }

  public Progress progress() {
    return progress;
  }

  public Outcome outcome() {
    return outcome;
  }

  /** Stores all the states that the work changes, or none; and only once the files are durable. */
  void together(Index.Work changes) throws IOException {
    table.index.transaction(
        () -> {
          changes.run();
          local.syncIfChanged();
          table.remember(memory);
        });
  }

  /** For a change of stored names, which no program's own may cross. */
  <T> T withNamesHeld(Operation<T> change) throws IOException {
    return unlocked == null ? change.run() : unlocked.replica.withNamesHeld(change);
  }
}
