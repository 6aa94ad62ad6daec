package coffer.core.local;

import coffer.core.local.SpecialNode.State;
import coffer.core.nodes.FileTree;
import coffer.core.store.EntryName;
import coffer.core.view.Spot;
import coffer.fs.Found;
import coffer.index.DamagedIndex;
import coffer.index.Index;
import coffer.index.Row;
import coffer.internal.PlainNames;
import coffer.posix.Owner;
import coffer.posix.Timestamp;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** All of a vault's FIFOs and sockets, in memory and, by their encrypted names, on the device. */
final class SpecialTable implements AutoCloseable {
  private static final Index.Schema SCHEMA =
      new Index.Schema(
          1,
          false,
          "CREATE TABLE names (node, directory, name, mode, user, user_group, accessed,"
              + " accessed_nanos, modified, modified_nanos, changed, changed_nanos,"
              + " PRIMARY KEY (node, directory, name)) WITHOUT ROWID");

  final FileTree tree;
  private final Index index;
  // All guarded by this.
  private final Map<Long, SpecialNode> byId = new HashMap<>();
  private final Table<String, String, SpecialNode> byName = HashBasedTable.create();
  private long nextId = SpecialNode.FIRST_ID;
  private volatile boolean any;

  SpecialTable(FileTree tree, Path state) throws IOException {
    this.tree = tree;
    index = new Index(state.resolve("special.db"), !tree.readOnly, SCHEMA);
    try {
      index.open();
      for (Row row : index.query("SELECT * FROM names", one -> one)) {
        load(row);
      }
    } catch (DamagedIndex _) {
      index.discard(); // They hold no data, and their programs make them anew.
    }
  }

  /** Nearly always true, and needs no monitor. */
  boolean isEmpty() {
    return !any;
  }

  synchronized @Nullable SpecialNode at(Spot spot) {
    return byName.get(spot.directory(), PlainNames.composed(spot.name()));
  }

  synchronized @Nullable SpecialNode withId(long id) {
    return byId.get(id);
  }

  synchronized List<String> namesIn(String directory) {
    return byName.row(directory).values().stream()
        .distinct()
        .flatMap(node -> node.state.names().stream())
        .filter(spot -> spot.directory().equals(directory))
        .map(Spot::name)
        .toList();
  }

  synchronized SpecialNode make(State state) throws IOException {
    SpecialNode node = new SpecialNode(this, nextId++, state.withNames(List.of()));
    change(node, _ -> state);
    return node;
  }

  synchronized Found reference(SpecialNode node) {
    node.references++;
    byId.put(node.id(), node);
    return new Found(node, node.attributes());
  }

  synchronized void forget(long id, long count) {
    if (byId.get(id) instanceof SpecialNode node) {
      node.references -= Math.min(count, node.references);
      byId.compute(id, (_, _) -> node.references > 0 ? node : null);
    }
  }

  /** With null for {@code from} it gains a name, and with null for {@code to} it loses one. */
  void rename(SpecialNode node, @Nullable Spot from, @Nullable Spot to) throws IOException {
    change(
        node,
        was -> {
          List<Spot> names = new ArrayList<>(was.names());
          names.removeIf(name -> from != null && name.key().equals(from.key()));
          if (to != null) {
            names.add(to);
          }
          return was.withNames(names);
        });
  }

  /** Stores the change, or fails and makes none. */
  synchronized void change(SpecialNode node, UnaryOperator<State> change) throws IOException {
    tree.requireWritable();
    State next = change.apply(node.state);
    index.transaction(
        () -> {
          index.update("DELETE FROM names WHERE node = ?", node.id());
          for (Spot name : next.names()) {
            store(node.id(), name, next);
          }
        });
    for (Spot name : node.state.names()) {
      byName.row(name.directory()).remove(name.key().name(), node);
    }
    file(node, next);
  }

  @Override
  public void close() {
    index.close();
  }

  private void file(SpecialNode node, State state) {
    node.state = state;
    state.names().forEach(name -> byName.put(name.directory(), name.key().name(), node));
    any = !byName.isEmpty();
  }

  private void store(long id, Spot name, State state) throws IOException {
    index.update(
        "REPLACE INTO names VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        id,
        name.directory(),
        tree.view
            .names
            .encrypt(tree.view.directories.withId(name.directory()), name.name())
            .encrypted(),
        state.mode(),
        state.owner().uid(),
        state.owner().gid(),
        state.accessed().seconds(),
        state.accessed().nanos(),
        state.modified().seconds(),
        state.modified().nanos(),
        state.changed().seconds(),
        state.changed().nanos());
  }

  private synchronized void load(Row row) throws DamagedIndex {
    long id = row.number(0);
    String directory = row.text(1);
    if (tree.view.names.decrypted(tree.view.directories.withId(directory), row.text(2))
        instanceof EntryName name) {
      SpecialNode known = byId.get(id);
      List<Spot> names = new ArrayList<>(known == null ? List.of() : known.state.names());
      names.add(new Spot(directory, name.plain()));
      State state =
          new State(
              names,
              (int) row.number(3),
              new Owner((int) row.number(4), (int) row.number(5)),
              new Timestamp(row.number(6), row.number(7)),
              new Timestamp(row.number(8), row.number(9)),
              new Timestamp(row.number(10), row.number(11)));
      file(byId.computeIfAbsent(id, _ -> new SpecialNode(this, id, state)), state);
    }
    nextId = Math.max(nextId, id + 1);
  }
}
