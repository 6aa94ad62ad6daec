package coffer.fs;

import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import coffer.audit.Auditor;
import coffer.audit.Bundle;
import coffer.audit.Trail;
import coffer.audit.Trail.Event;
import coffer.audit.TrailSearch;
import coffer.core.Parts;
import coffer.core.history.HistoryClock;
import coffer.core.shared.Indexing;
import coffer.fs.History.Wish;
import coffer.fs.SharedHistory.Moment;
import coffer.sgx.Protection;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Signed changes outlast the journal's pruning, and can be searched. */
class LongAuditTest extends WithOneComputer {
  @Test
  void aDeletionIsStillThereAfterHundredsOfSavesAlsoOnANewComputerAndOnceItsAuthorIsRevoked()
      throws Exception {
    a.tree.write("secret", TWO);
    long time = a.moment();
    a.tree.unlink("secret");
    save(400);
    assertThat(a.snapshot().files().keySet())
        .filteredOn(path -> path.startsWith("journal/"))
        .hasSizeLessThan(300);

    try (Computer b = a.another(folder.resolve("b"))) {
      Bundle.Findings bundle = new Auditor(b.tree.fs()).bundle().verify();
      assertThat(bundle.faults()).isEmpty();
      assertThat(bundle.envelopes()).isGreaterThan(400);
      b.revoke(a);
      b.close();
      try (Computer c = new Computer(folder.resolve("c"))) {
        c.pull(b);
        c.locked().recover(a.recoveryKey(), "c", Protection.SOFTWARE, Computer.PASSWORD);
        for (Computer one : List.of(a, c.unlock())) {
          Trail trail = new Auditor(one.tree.fs()).trail(false, _ -> {});
          assertThat(trail.faults()).isEmpty();
          assertThat(trail.limits()).isEmpty();
          assertThat(trail.changes())
              .filteredOn(event -> "/file".equals(event.path()))
              .hasSize(401);
          assertThat(search(one, null, null, "secret"))
              .extracting(Event::action, Event::kind, Event::segment)
              .containsExactlyElementsOf(
                  trail.search("secret").stream()
                      .map(event -> tuple(event.action(), event.kind(), event.segment()))
                      .toList())
              .hasSize(2);
          assertThat(search(one, time, null, "/secret"))
              .extracting(Event::action)
              .containsExactly("delete");
        }
        assertThat(new Auditor(c.tree.fs()).bundle().verify().faults()).isEmpty();
      }
    }
  }

  @Test
  void oldPacksGoButNotBeforeTheSnapshotsThatNeedThem() throws Exception {
    a.shared().set(new SharedHistory.Setting(true, 30, 1 << 20, 300));
    a.shared().createSnapshot("early");
    save(260);
    Parts.journal(a.tree.fs()).acceptLosses(); // For a checkpoint that is packed with its body.
    a.snapshot();
    save(260);
    HistoryClock clock = new HistoryClock(a.tree.fs());
    a.snapshot();
    List<Path> packs = packs();
    clock.look(clock.now() + DAYS.toMicros(301));
    assertThat(packs()).containsAll(packs);
    assertThat(SnapshotsTest.describe(a, new Moment("early", null)))
        .containsEntry("file", Tree.file(ONE));

    a.shared().deleteSnapshot("early");
    clock.look(clock.now() + DAYS.toMicros(299));
    assertThat(packs()).containsAll(packs);
    clock.look(clock.now() + DAYS.toMicros(301));
    assertThat(packs).filteredOn(Files::notExists).isNotEmpty();
    try (Computer b = a.another(folder.resolve("b"))) {
      assertThat(b.shared().state().setting().auditDays()).isEqualTo(300);
      assertThat(SnapshotsTest.describe(b, Moment.NOW)).isEqualTo(a.tree.describe());
      assertThat(new Auditor(b.tree.fs()).trail(false, _ -> {}).limits()).isNotEmpty();
    }
  }

  @Test
  void aCheckpointStandsForPacksUntilTheyArrive() throws Exception {
    a.tree.write("gone", TWO);
    long time = a.moment();
    a.tree.unlink("gone");
    save(270);
    Snapshot whole = a.snapshot();
    try (Computer b = new Computer(folder.resolve("b"))) {
      Snapshot early = a.snapshot();
      early.files().keySet().removeIf(path -> path.endsWith(".pack"));
      b.restore(early);
      b.locked().recover(a.recoveryKey(), "b", Protection.SOFTWARE, Computer.PASSWORD);
      b.unlock();
      assertThat(SnapshotsTest.describe(b, Moment.NOW)).isEqualTo(a.tree.describe());
      assertThatThrownBy(() -> b.shared().require(new Moment(null, time)))
          .hasMessageContaining("goes back only to");

      whole.files().putAll(b.snapshot().files());
      b.restore(whole);
      assertThat(b.history().restore(new Wish("gone", null, time, null), () -> {}).written())
          .isOne();
      assertThat(b.tree.read("gone")).isEqualTo(TWO);
    }
  }

  @Test
  void aSegmentThatIsPrunedWhileItWaitsToBeIndexedIsTakenFromItsCopy() throws Exception {
    HistoryClock clock = new HistoryClock(a.tree.fs());
    synchronized (clock.pause()) {
      a.tree.write("gone", TWO);
      a.tree.fs().flush();
      a.tree.unlink("gone");
      a.tree.fs().flush();
      List<Path> waiting = HistoryFixture.files(a.vault.resolve("journal"));
      Indexing.interrupted(a.tree.fs(), () -> save(270));
      assertThat(waiting).isNotEmpty().noneMatch(Files::exists);
    }
    assertThat(search(a, null, null, "gone")).hasSize(2);
    assertThat(a.reported).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"body", "envelope", "gone", "last"})
  void whatADamagedJournalHidesFromTheIndexIsSaid(String how) throws Exception {
    long time = a.moment();
    Set<String> before = a.snapshot().files().keySet();
    a.tree.write("hidden", TWO);
    String name =
        Sets.difference(a.snapshot().files().keySet(), before).stream()
            .filter(path -> path.endsWith(".seg"))
            .findAny()
            .orElseThrow();
    save(how.equals("last") ? 0 : 2);
    Snapshot files = a.snapshot();
    byte[] bytes = Files.readAllBytes(a.vault.resolve(name));
    bytes[how.equals("envelope") ? 100 : bytes.length - 1] ^= 1;
    files.files().compute(name, (_, _) -> how.equals("gone") ? null : ByteBuffer.wrap(bytes));

    try (Computer c = new Computer(folder.resolve("c"))) {
      c.restore(files);
      c.locked().recover(a.recoveryKey(), "c", Protection.SOFTWARE, Computer.PASSWORD);
      CryptoFileSystem fs = c.unlock().tree.fs();
      List<Trail.Fault> faults = new Auditor(fs).faults();
      assertThat(faults).isNotEmpty();
      assertThat(TrailSearch.run(fs, time, null, null, _ -> {}).faults()).hasSameElementsAs(faults);
      assertThat(TrailSearch.run(fs, null, null, "hidden", _ -> {}).faults()).isNotEmpty();
      assertThat(c.shared().exportToGit(folder.resolve("git"), "/", () -> {}).failures())
          .isNotEmpty();
      assertThatThrownBy(() -> c.shared().diff(new Moment(null, time), Moment.NOW, () -> {}))
          .hasMessageContaining("would be incomplete");
    }
  }

  @Test
  void aRestoreIsOneChangeAndAConflictCopyHasItsOwnName() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      Snapshot base = a.snapshot();
      a.tree.overwrite("file", TWO);
      b.tree.overwrite("file", Tree.random(3));
      a.restore(Client.SYNCTHING.merge(base, a.snapshot(), b.snapshot()));
      String copy =
          a.tree.list("").stream()
              .filter(name -> name.contains("conflict"))
              .findAny()
              .orElseThrow();
      assertThat(a.notices()).isEmpty();
      long time = a.moment();
      a.tree.unlink(copy);
      a.history().restore(new Wish("file", 1, null, null), () -> {});

      List<Event> all = new Auditor(a.tree.fs()).trail(false, _ -> {}).changes();
      for (List<Event> events :
          List.of(all.subList(all.size() - 2, all.size()), search(a, time, null, null))) {
        assertThat(events)
            .extracting(Event::action, Event::path, Event::oldPath)
            .containsExactly(tuple("delete", "/" + copy, null), tuple("restore", "/file", null));
      }
      assertThat(search(a, null, null, copy))
          .extracting(Event::action)
          .containsExactly("write", "delete");
      assertThat(all).filteredOn(event -> ("/" + copy).equals(event.path())).hasSize(2);
      assertThat(search(a, null, "b", "file")).extracting(Event::size).containsExactly(3L);
      assertThatThrownBy(() -> search(a, null, "nobody", null))
          .hasMessageContaining("No device is called");
      assertThatThrownBy(() -> search(a, null, null, "never"))
          .hasMessageContaining("No record tells of");
    }
  }

  @Test
  void aDeletedFileIsLocatedWhereItWasStored() throws Exception {
    a.tree.mkdir("d");
    String path = "d/" + "l".repeat(200);
    a.tree.write(path, TWO);
    String stored = a.tree.fs().locator().toStored(path);
    a.tree.removeAll("d");

    try (Computer b = a.another(folder.resolve("b"))) {
      assertThat(a.history().storedPathOf(path))
          .isEqualTo(b.history().storedPathOf(path))
          .isEqualTo(stored);
      assertThatThrownBy(() -> b.history().storedPathOf("d/never"))
          .hasMessageContaining("No such file");
    }
  }

  private void save(int times) throws IOException {
    for (int i = 0; i < times; i++) {
      a.tree.overwrite("file", Tree.random(3 + i));
      a.tree.fs().flush();
    }
  }

  private List<Path> packs() throws IOException {
    return HistoryFixture.files(a.vault).stream()
        .filter(file -> file.toString().endsWith(".pack"))
        .toList();
  }

  private static List<Event> search(Computer on, Long since, String device, String path)
      throws Exception {
    return TrailSearch.run(on.tree.fs(), since, device, path, _ -> {}).changes();
  }
}
