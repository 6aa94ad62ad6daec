package coffer.core.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.content.Operation;
import coffer.core.content.Step;
import coffer.core.history.Event.Arrived;
import coffer.core.history.Event.FolderRemoved;
import coffer.core.history.Event.Held;
import coffer.core.history.Event.Kept;
import coffer.core.history.Event.Made;
import coffer.core.history.Event.Moved;
import coffer.core.store.Directories;
import coffer.core.store.Storage;
import coffer.core.view.Spot;
import coffer.index.DamagedIndex;
import com.google.common.base.Suppliers;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Supplier;

/**
 * What finds events and versions without reading every one. It is derived from the logs and the
 * store, and is built again whenever it turns out not to fit them. Its monitor guards its parts; no
 * lock of the file system is taken under it.
 */
final class HistoryIndex {
  // What the events that have no spot are found under. No directory has such an id.
  static final Spot GAPS = new Spot("/", "gaps");
  static final Spot RESTORES = new Spot("/", "restores");

  private static final long LOG_ROWS = 10;
  private static final long NOTE_ROWS = 20;

  final Rows rows;
  final VersionIndex versions;
  final LogIndex log;
  final LogIndex notes;
  final boolean writable;

  private final HistoryStore store;
  private final Directories directories;

  private final Supplier<HashFunction> keyed;
  private boolean asking;
  private boolean usable; // Whether it has caught up since it was opened or emptied.

  HistoryIndex(
      HistoryStore store,
      EventLog log,
      EventLog notes,
      Storage storage,
      Directories directories,
      boolean writable) {
    this.store = store;
    this.directories = directories;
    this.writable = writable;
    keyed = Suppliers.memoize(() -> keyedHash(storage));
    rows = new Rows(store.index(), writable);
    versions = new VersionIndex(this, store);
    this.log = new LogIndex(this, log, LOG_ROWS, versions::take);
    this.notes = new LogIndex(this, notes, NOTE_ROWS, _ -> {});
  }

  /** What stands for a directory, by the key of its stored folder. No entry has such a spot. */
  static Spot folder(String key) {
    return new Spot(key, "/");
  }

  /** Takes in what has been logged since the last time. */
  void catchUp() throws IOException {
    change(this::follow);
  }

  /** The query may be run twice. */
  synchronized <T> T ask(Operation<T> query) throws IOException {
    if (asking) {
      return query.run();
    }
    asking = true;
    try {
      return attempt(query);
    } catch (DamagedIndex _) {
      discard();
      return attempt(query);
    } finally {
      asking = false;
    }
  }

  void change(Step step) throws IOException {
    ask(
        () -> {
          step.run();
          rows.saveIfMany();
          return this;
        });
  }

  /** Ends a piece of work. A reader lets go, since a writer's log cannot shrink while it looks. */
  synchronized void rest() throws IOException {
    if (!writable) {
      close();
    } else if (usable) {
      ask(rows::save);
    }
  }

  /** The next question builds it again. */
  synchronized void discard() throws IOException {
    forget();
    rows.discard();
  }

  synchronized void close() throws IOException {
    try {
      // With room on the disk, it is the file that cannot be written.
      if (writable && usable && !ask(rows::save) && store.hasRoom(0)) {
        discard();
      }
    } finally {
      rows.close();
      forget();
    }
  }

  /** The keys of the spots that an event is found under. */
  List<Spot> subjects(Event event) {
    return switch (event) {
      case Made made -> List.of(made.at().key());
      case Kept kept -> List.of(kept.at().key());
      case Held held -> List.of(held.at().key());
      case Arrived arrived -> List.of(arrived.at().key());
      case FolderRemoved removed -> List.of(removed.at().key(), folderWithId(removed.folder()));
      case Moved moved when moved.folder().isEmpty() ->
          List.of(moved.from().key(), moved.to().key());
      case Moved moved ->
          List.of(moved.from().key(), moved.to().key(), folderWithId(moved.folder()));
      case Event.Gap _ -> List.of(GAPS);
      case Event.Restoring _ -> List.of(RESTORES);
    };
  }

  /** Short, since the events that a row leads to are compared anyway. */
  long hash(String text) {
    return wideHash(text) >>> Integer.SIZE;
  }

  long hash(Spot key) {
    return hash(key.directory() + '/' + key.name());
  }

  long wideHash(String text) {
    return keyed.get().hashBytes(text.getBytes(UTF_8)).asLong();
  }

  private <T> T attempt(Operation<T> query) throws IOException {
    if (!usable) {
      follow();
    }
    return query.run();
  }

  private void follow() throws IOException {
    try {
      log.catchUp();
      notes.catchUp();
      versions.measureGrowing();
      usable = true;
    } catch (IOException | RuntimeException e) {
      forget(); // It may have stopped in the middle of a frame.
      throw e;
    }
  }

  private void forget() throws IOException {
    usable = false;
    rows.revert();
    log.reset();
    notes.reset();
  }

  Spot folderWithId(String id) {
    return folder(directories.withId(id).key());
  }

  /** No directory's id is this byte, so no stored name gives the key away. */
  private static HashFunction keyedHash(Storage storage) {
    BaseEncoding hex = BaseEncoding.base16();
    String secret =
        storage
            .format
            .cryptor()
            .fileNameCryptor()
            .encryptFilename(hex, "history index", new byte[] {(byte) 0xff});
    ByteBuffer key = ByteBuffer.wrap(hex.decode(secret));
    return Hashing.sipHash24(key.getLong(), key.getLong());
  }
}
