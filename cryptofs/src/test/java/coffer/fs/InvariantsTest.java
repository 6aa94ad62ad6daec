package coffer.fs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.audit.Auditor;
import coffer.audit.Database;
import coffer.audit.Invariant;
import coffer.audit.Trail;
import coffer.vault.Mode;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The invariants that ship are broken by lies, and say what the journal says. */
class InvariantsTest {
  private static final int SEEDS = Boolean.getBoolean("coffer.long") ? 12 : 1;

  @TempDir Path folder;

  @ParameterizedTest(name = "with a second device: {0}")
  @ValueSource(booleans = {false, true})
  void eachLieBreaksItsOwn(boolean company) throws Exception {
    try (Computer a = Computer.first(folder.resolve("a"))) {
      if (company) {
        a.another(folder.resolve("b")).close();
      }
      Map<Lie, byte[]> earlier = new EnumMap<>(Lie.class);
      a.tree.mkdir("dir");
      for (Lie lie : Lie.values()) {
        Lie.write(a.tree, "dir/" + lie);
        earlier.put(lie, a.storedBytes("dir/" + lie));
        Lie.edit(a.tree, "dir/" + lie);
      }
      Lie.write(a.tree, "other");
      Lie.write(a.tree, "deleted");
      Path deleted = a.stored("deleted");
      byte[] deletedBytes = a.storedBytes("deleted");
      a.tree.unlink("deleted");
      try (FileHandle open = a.tree.create("being written")) {
        open.write(0, ByteBuffer.allocate(5));
        assertThat(broken(a.tree)).isEmpty();
      }

      Snapshot.put(deleted, deletedBytes);
      for (Lie lie : Lie.values()) {
        lie.tell(a.stored("dir/" + lie), earlier.get(lie), a.storedBytes("other"));
      }

      assertThat(broken(a.tree))
          .isEqualTo(alerts(a.tree))
          .containsExactly(
              "lost /dir/ANOTHER_FILE",
              "lost /dir/NOTHING",
              "lost /dir/SHORTENED",
              "resurrected /deleted",
              "stale /dir/OLD_BLOCK",
              "stale /dir/OLD_FILE");
      a.tree.unlink("dir/SHORTENED");
      a.verifier().accept("/");
      assertThat(broken(a.tree)).isEmpty();
    }
  }

  @ParameterizedTest(name = "with a second device: {0}")
  @ValueSource(booleans = {false, true})
  void anotherFileUnderANameIsCaughtAlthoughTheRealOneLiesBesideIt(boolean company)
      throws Exception {
    try (Computer a = Computer.first(folder.resolve("a"))) {
      if (company) {
        a.another(folder.resolve("b")).close();
      }
      Lie.write(a.tree, "real");
      Lie.write(a.tree, "other");
      String stored = a.tree.fs().locator().toStored("real");
      Path named = a.stored("real");
      Files.move(
          named, named.resolveSibling(Path.of(Client.SYNCTHING.copyOf(stored)).getFileName()));
      Snapshot.put(named, a.storedBytes("other"));

      assertThat(broken(a.tree)).isEqualTo(alerts(a.tree)).containsExactly("lost /real");
    }
  }

  @Test
  void ofAConflictOnlyTheSideThatIsDamagedIsLost() throws Exception {
    try (Computer a = Computer.first(folder.resolve("a"));
        Computer b = a.another(folder.resolve("b"))) {
      a.tree.write("both", new byte[1]);
      b.pull(a);
      Snapshot base = a.snapshot();
      a.tree.overwrite("both", new byte[2]);
      b.tree.overwrite("both", new byte[3]);
      a.restore(Client.SYNCTHING.merge(base, a.snapshot(), b.snapshot()));
      long size = a.tree.read("both").length;
      Snapshot.put(a.stored("both"), new byte[a.storedBytes("both").length]);

      try (Database database = new Database(trail(a.tree), Database.MEMORY)) {
        assertThat(
                Invariant.all(folder).stream().flatMap(one -> one.check(database).rows().stream()))
            .singleElement()
            .satisfies(row -> assertThat(row.get(2)).hasToString("" + size));
      }
    }
  }

  @Test
  void aConflictARenameAndALateFileBreakNone() throws Exception {
    try (Computer a = Computer.first(folder.resolve("a"));
        Computer b = a.another(folder.resolve("b"))) {
      List<String> names = List.of("both", "moved", "deleted");
      for (String name : names) {
        a.tree.write(name, new byte[1]);
      }
      b.pull(a);
      Snapshot base = a.snapshot();
      a.tree.overwrite("both", new byte[2]);
      a.tree.rename("moved", "elsewhere");
      a.tree.unlink("deleted");
      for (String name : names) {
        b.tree.overwrite(name, new byte[3]);
      }
      a.restore(Client.SYNCTHING.merge(base, a.snapshot(), b.snapshot()));
      b.pull(a);
      assertThat(trail(b.tree).stored()).hasSize(5).anyMatch(Trail.Stored::copy);
      assertThat(broken(b.tree)).isEmpty();

      byte[] earlier = b.storedBytes("elsewhere");
      b.tree.overwrite("elsewhere", new byte[4]);
      b.tree.write("late", new byte[1]);
      Snapshot sent = b.snapshot();
      sent.files().remove(b.tree.fs().locator().toStored("late"));
      sent.files().put(b.tree.fs().locator().toStored("elsewhere"), ByteBuffer.wrap(earlier));
      a.restore(sent);
      assertThat(a.survey()).containsExactly("pending /elsewhere", "pending /late");
      assertThat(broken(a.tree)).isEmpty();
    }
  }

  @Test
  void theyAgreeWithTheJournalThroughoutASyncAndHoldOnceItSettles() throws Exception {
    List<Peer> peers = Peer.group(folder, Mode.SEALED, 2);
    List<Integer> looks = new ArrayList<>();
    for (int seed = 0; seed < SEEDS; seed++) {
      Simulation simulation =
          new Simulation(
              peers,
              seed,
              (to, _) -> {
                to.tree().fs().rescan();
                Set<String> broken = broken(to.tree());
                assertThat(withoutFolders(broken)).isEqualTo(withoutFolders(alerts(to.tree())));
                looks.add(broken.size());
              });
      for (int round = 0; round < 2; round++) {
        simulation.round(6);
        for (Peer peer : peers) {
          assertThat(broken(peer.tree())).as("with seed %d", seed).isEmpty();
        }
      }
    }
    assertThat(looks).as("looks halfway through a sync").isNotEmpty();
    for (Peer peer : peers) {
      peer.close();
    }
  }

  @Test
  void workThatGoesOnMeanwhileBreaksNone() throws Exception {
    try (Computer a = Computer.first(folder.resolve("a"));
        var threads = Executors.newSingleThreadExecutor()) {
      Future<?> work =
          threads.submit(
              () -> {
                for (int i = 0; i < 50 * SEEDS * SEEDS; i++) {
                  a.tree.mkdir("dir");
                  a.tree.write("dir/draft", new byte[1]);
                  a.tree.overwrite("dir/draft", new byte[2]);
                  a.tree.rename("dir/draft", "saved");
                  a.tree.rmdir("dir");
                }
                return a;
              });
      do {
        assertThat(broken(a.tree)).isEmpty();
      } while (!work.isDone());
      work.get();
    }
  }

  @Test
  void aUsersOwnAreRunBesideThemAndAMistakeInOneStopsNoOther() throws Exception {
    Files.writeString(folder.resolve("a typo.sql"), "\uFEFFSELECT nmae FROM devices");
    Files.writeString(
        folder.resolve("small.sql"), "SELECT path FROM stored WHERE size > 9;\r\n", UTF_16);
    Files.writeString(folder.resolve("notes.txt"), "not one");
    try (Computer a = Computer.first(folder.resolve("a"))) {
      a.tree.write("large", new byte[10]);
      try (Database database = new Database(trail(a.tree), Database.MEMORY)) {
        var outcomes = Invariant.all(folder).stream().map(one -> one.check(database)).toList();

        assertThat(outcomes)
            .extracting(Invariant.Outcome::holds)
            .containsExactly(true, true, true, false, false);
        assertThat(outcomes.get(3).error()).contains("no such column: nmae");
        assertThat(outcomes.get(4).rows()).containsExactly(List.of("/large"));
      }
    }
  }

  @Test
  void oneInAnotherEncodingIsRefusedRatherThanMisread() throws Exception {
    Files.writeString(folder.resolve("old.sql"), "SELECT 'caf\u00e9'", ISO_8859_1);

    assertThatThrownBy(() -> Invariant.all(folder)).hasMessageContaining("old.sql is not text");
  }

  private static Trail trail(Tree tree) throws IOException, VaultException {
    return new Auditor(tree.fs()).trail(true, _ -> {});
  }

  /** Each as the invariant's name and a path. */
  private Set<String> broken(Tree tree) throws IOException {
    Set<String> broken = new TreeSet<>();
    try (Database database = new Database(trail(tree), Database.MEMORY)) {
      for (Invariant invariant : Invariant.all(folder)) {
        Invariant.Outcome outcome = invariant.check(database);
        assertThat(outcome.error()).isNull();
        outcome.rows().forEach(row -> broken.add(invariant.name() + " " + row.getFirst()));
      }
    } catch (VaultException e) {
      throw new AssertionError(e);
    }
    return broken;
  }

  /** An alert names a folder as the records have it, and an invariant as it is stored. */
  private static Set<String> withoutFolders(Set<String> found) {
    return new TreeSet<>(found.stream().map(line -> line.replaceFirst("/.*/", "/")).toList());
  }

  /** The same, by the journal's own verdicts. */
  private static Set<String> alerts(Tree tree) throws IOException {
    Set<String> alerts = new TreeSet<>();
    for (Alert alert : tree.fs().verifier().orElseThrow().survey()) {
      switch (alert.kind()) {
        case MISSING, DAMAGED, REPLACED, MISPLACED -> alerts.add("lost " + alert.path());
        case STALE -> alerts.add("stale " + alert.path());
        case UNEXPECTED -> alerts.add("resurrected " + alert.path());
        default -> {}
      }
    }
    return alerts;
  }
}
