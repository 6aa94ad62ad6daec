package coffer.journal;

import coffer.index.DamagedIndex;
import coffer.index.Index;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Keeps the ledger where the provider cannot roll it back. Each transaction holds a state that the
 * segments lead to, so losing the last ones only loses knowledge. The {@link Journal}'s monitor
 * guards it, but for a {@link Snapshot}.
 */
final class LedgerStore implements AutoCloseable {
  private static final String NAME = "ledger.db";
  private static final String THE_ROW = "";
  private static final int FORMER_ROW_BYTES = 100;

  final Ledger ledger;
  final Streams streams;
  final Table<Dot, Boolean> described;
  final boolean writable;
  private final Index index;
  private final Tables tables;
  private final FormerLedgerFile former;

  // Replaced when it is discarded, which makes every snapshot void.
  private volatile Object generation = new Object();
  // Whether the former file has yet to be left empty, as the mark that there is an index.
  private volatile boolean unmarked;
  // After a failure, such as a full disk: how many unsaved rows are worth another try.
  private int nextAttempt;

  LedgerStore(Path folder, boolean writable) {
    this.writable = writable;
    index = new Index(folder.resolve(NAME), writable, Tables.SCHEMA);
    tables = new Tables(index);
    former = new FormerLedgerFile(folder);
    ledger = new Ledger(tables);
    streams = new Streams(tables.streams);
    described = tables.described;
  }

  /** Returns false if it has been lost or damaged, so that it lacks what it had. */
  boolean load() throws IOException {
    long size = former.size();
    unmarked = size != FormerLedgerFile.EMPTY;
    boolean damaged = false;
    boolean lost = true;
    try {
      index.open();
      lost = !restore() && size > 0;
    } catch (DamagedIndex _) {
      damaged = true;
    }
    List<ByteBuffer> batches = new ArrayList<>();
    boolean whole = former.read(batches);
    if (damaged || !batches.isEmpty()) {
      discard();
      take(DeviceRow.NEW);
    }
    if (batches.isEmpty()) {
      return !lost;
    }
    inBulk(
        size / FORMER_ROW_BYTES > Limits.current.rows(),
        pause -> FormerLedgerFile.load(batches, ledger, streams, pause));
    return whole;
  }

  /** Whether the first release's file has yet to give way to the index. */
  boolean isMigrating() {
    return unmarked && former.size() > 0;
  }

  /** Has the next snapshot make the index, if there is none yet. */
  void begin() {
    if (unmarked && writable) {
      tables.device.put(THE_ROW, streams.toRow(ledger.checkpointSize));
    }
  }

  /** Empties the tables. What {@link Streams} has in its fields stays. */
  void discard() throws IOException {
    generation = new Object();
    tables.all.forEach(Table::reset);
    ledger.checkpointSize = 0;
    streams.count = 0;
    index.discard();
  }

  /** Reads every row, and so finds damage that no lookup would. */
  void verify() throws IOException {
    verify(index, tables);
  }

  /** Whether the same finds nothing in the file. It needs no monitor, and so holds up nobody. */
  boolean isFileSound() {
    try (Index second = index.share()) {
      if (second != null && second.open()) {
        verify(second, new Tables(second));
        return true;
      }
      return false;
    } catch (IOException | UncheckedIOException _) {
      return false;
    }
  }

  private static void verify(Index index, Tables tables) throws IOException {
    if (!index.query("PRAGMA integrity_check(1)", row -> row.text(0)).stream()
        .allMatch("ok"::equals)) {
      throw new DamagedIndex(null);
    }
    for (Table<?, ?> table : tables.all) {
      table.all().forEach(row -> Objects.requireNonNull(row.getValue()));
    }
  }

  /** Roughly, if one were written now. */
  long checkpointSize() {
    return ledger.checkpointSize + streams.count * CheckpointRule.POSITION_BYTES;
  }

  boolean hasUnsaved() {
    return tables.all.stream().anyMatch(table -> table.changed() > 0);
  }

  /** Whether so much has changed since the last snapshot that the next should not wait. */
  boolean isFull() {
    return tables.all.stream().mapToInt(Table::changed).sum() > 4L * Limits.current.rows();
  }

  private int unsaved() {
    int rows = 0;
    for (Table<?, ?> table : tables.all) {
      rows += table.unsaved();
    }
    return rows;
  }

  /** Whether more is waiting in memory than should. */
  boolean isLarge() {
    return unsaved() > Math.max(Limits.current.rows(), nextAttempt);
  }

  /** Only while every change that it has is in a segment. If it cannot, they stay in memory. */
  boolean trySave() {
    try {
      save();
      return true;
    } catch (DamagedIndex e) {
      throw new UncheckedIOException(e);
    } catch (IOException _) {
      nextAttempt = 2 * unsaved();
      return false;
    }
  }

  /**
   * Runs a step that may change more than fits in memory, and that leaves no state to be saved
   * until it ends. It is given what to call between its parts, and may be run twice.
   *
   * @param toDisk false if the step is small, or this is no time to save
   */
  void inBulk(boolean toDisk, Consumer<Runnable> step) {
    // The former file is all there is until the whole of it has been taken over.
    boolean wasUnmarked = unmarked;
    unmarked = false;
    boolean saved = toDisk && trySave();
    try {
      if (saved) {
        index.transaction(
            () -> {
              step.accept(() -> flush(false));
              flush(true);
            });
        return;
      }
    } catch (IOException | UncheckedIOException _) {
      // As on a full disk. Damage shows again below.
      tables.all.forEach(Table::reset);
      take(tables.device.get(THE_ROW) instanceof DeviceRow row ? row : DeviceRow.NEW);
    } finally {
      unmarked = wasUnmarked;
    }
    step.accept(() -> {});
  }

  /** Quick, since nothing may change meanwhile. There may be only one at a time. */
  Snapshot snapshot() {
    tables.all.forEach(Table::freeze);
    return new Snapshot();
  }

  @Override
  public void close() {
    index.close();
  }

  /** The ledger as it was at one moment. Only what says so needs the monitor. */
  final class Snapshot {
    private final Object taken = generation;
    private final long checkpointSize = ledger.checkpointSize;
    private final boolean empty = unsaved() == 0 && !isMigrating();

    boolean isEmpty() {
      return empty;
    }

    /** Each newest change that has a version. */
    Iterable<Change> heads() {
      return whole(
          Iterables.transform(
              Iterables.filter(
                  Iterables.concat(tables.entries.frozenValues()), head -> head.version() != null),
              Head::change));
    }

    Iterable<Description> directories() {
      return whole(tables.directories.frozenValues());
    }

    Iterable<Position> positions() {
      return whole(Iterables.transform(tables.streams.frozenValues(), Tables.StreamRow::position));
    }

    /** Makes it durable, ahead of all else, that a stream is this device's own. */
    void claim(Position start) throws IOException {
      index.transaction(
          () -> tables.streams.write(start.stream(), new Tables.StreamRow(start, true)));
    }

    /** With the monitor: adds how far this device's own stream has got since. */
    void complete(Position reached) {
      tables.streams.freeze(reached.stream());
      complete();
    }

    private void complete() {
      if (isValid()) {
        tables.device.put(THE_ROW, streams.toRow(checkpointSize));
        tables.device.freeze();
      }
    }

    /** Durable when it returns. */
    void write() throws IOException {
      index.transaction(
          () -> {
            for (Table<?, ?> table : isValid() ? tables.all : List.<Table<?, ?>>of()) {
              table.writeFrozen();
            }
          });
      if (unmarked && writable && isValid()) {
        former.empty();
        unmarked = false;
      }
    }

    /** With the monitor. */
    void written() {
      if (isValid()) {
        tables.all.forEach(Table::dropFrozen);
        nextAttempt = 0;
      }
    }

    private boolean isValid() {
      return taken.equals(generation);
    }

    /** Rows that end early must not pass for all: a checkpoint says that the others are gone. */
    private <T> Iterable<T> whole(Iterable<T> rows) {
      return Iterables.concat(
          rows,
          () -> {
            if (!isValid()) {
              throw new UncheckedIOException(new DamagedIndex(null));
            }
            return List.<T>of().iterator();
          });
    }
  }

  private void save() throws IOException {
    Snapshot snapshot = snapshot();
    snapshot.complete();
    snapshot.write();
    snapshot.written();
  }

  /** Within the transaction of a step in bulk. */
  private void flush(boolean last) {
    try {
      if (last || unsaved() > Limits.current.rows()) {
        save();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean restore() throws IOException {
    try {
      DeviceRow row = tables.device.get(THE_ROW);
      take(row == null ? DeviceRow.NEW : row);
      return row != null;
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  private void take(DeviceRow row) {
    ledger.checkpointSize = row.checkpointSize();
    streams.take(row);
  }
}
