package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.audit.Auditor;
import coffer.audit.Trail;
import coffer.sgx.Member;
import coffer.vault.Devices;
import com.google.common.io.MoreFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who changed what, and under which name. */
class AuditTest {
  @TempDir Path folder;
  private Computer a;

  @BeforeEach
  void create() throws Exception {
    a = Computer.first(folder.resolve("a"));
  }

  @AfterEach
  void lock() throws Exception {
    a.close();
  }

  @Test
  void listsEveryDevicesChangesByThePathsThatTheirAuthorsSaw() throws Exception {
    a.tree.mkdir("docs");
    a.tree.write("docs/Tax", new byte[3]);
    try (Computer b = a.another(folder.resolve("b"))) {
      Snapshot base = a.snapshot();
      a.tree.rename("docs", "papers");
      Snapshot ours = a.snapshot();
      Thread.sleep(2); // So that the clocks put the rename first.
      b.tree.overwrite("docs/Tax", new byte[4]);
      a.restore(Client.DROPBOX.merge(base, ours, b.snapshot()));
      b.pull(a);
      b.tree.rename("papers/Tax", "papers/old");
      a.pull(b);
      a.tree.unlink("papers/old");
      a.tree.rmdir("papers");
      b.pull(a);

      Trail trail = trail(a);
      assertThat(lines(trail, trail.search("/")))
          .containsExactly(
              "here create folder /docs",
              "here create file /docs/Tax",
              "here rename folder /docs > /papers",
              "there write file /docs/Tax",
              "there rename file /papers/Tax > /papers/old",
              "here delete file /papers/old",
              "here delete folder /papers");
      assertThat(trail(b).changes()).isEqualTo(trail.changes());
      assertThat(trail.search("tax WRITE")).extracting(Trail.Event::size).containsExactly(4L);
      assertThat(trail.limits()).isEmpty();

      Devices devices = a.locked().devices();
      Member other = devices.revocable(b.locked().devices().self().orElseThrow());
      devices.revoke(other, Computer.PASSWORD);
      Trail after = trail(a);
      assertThat(after.faults()).isEmpty();
      assertThat(after.changes())
          .filteredOn(e -> other.id().equals(e.device()) || other.id().equals(e.member()))
          .extracting(Trail.Event::action)
          .containsExactly("add", "write", "rename", "revoke");
    }
  }

  @Test
  void saysWhereTheTrailBeginsOnceOldSegmentsAreGone() throws Exception {
    a.tree.mkdir("was");
    a.tree.write("was/kept", new byte[1]);
    a.tree.write("deleted", new byte[1]);
    a.tree.rename("was", "is");
    a.tree.unlink("deleted");
    a.tree.write("is/busy", new byte[1]);
    for (int size = 0; size < 132; size++) {
      a.tree.fs().flush();
      a.tree.overwrite("is/busy", new byte[size]);
    }
    a.verifier().accept("/"); // Which writes a checkpoint.
    assertThat(trail(a).search("deleted")).hasSize(2);
    a.close();
    MoreFiles.deleteRecursively(a.vault.resolve("history"));
    MoreFiles.deleteRecursively(SharedHistoryTest.local(a));
    a.unlock();

    Trail trail = trail(a);

    assertThat(trail.faults()).isEmpty();
    List<Trail.Event> left = trail.changes().stream().filter(Trail.Event::fromCheckpoint).toList();
    assertThat(lines(trail, left))
        .startsWith("here create file /was/kept", "here rename folder /was > /is");
    assertThat(trail.search("deleted")).isEmpty();
    List<Trail.Event> whole = trail.changes().stream().filter(e -> e.segment() != null).toList();
    assertThat(whole).extracting(Trail.Event::size).isSorted().endsWith(131L);
    assertThat(trail.limits())
        .singleElement()
        .asString()
        .contains(whole.getFirst().time() + ": " + (133 - whole.size()) + " of its segments");
    assertThat(new Auditor(a.tree.fs()).bundle().verify().faults()).isEmpty();
  }

  @Test
  void aForgedSegmentIsAFaultAndTellsNothing() throws Exception {
    a.tree.write("first", new byte[1]);
    a.tree.fs().flush();
    a.tree.write("second", new byte[1]);
    Path segment = a.vault.resolve("journal/" + trail(a).changes().getLast().segment() + ".seg");

    Bits.flip(segment, 200);
    assertThat(trail(a).faults()).anyMatch(f -> f.certain() && f.problem().contains("forged"));
    assertThat(trail(a).search("/")).extracting(Trail.Event::path).containsExactly("/first");
    Files.delete(segment);
    assertThat(trail(a).faults()).anyMatch(f -> f.certain() && f.problem().contains("put back"));
  }

  private static Trail trail(Computer computer) throws Exception {
    return new Auditor(computer.tree.fs()).trail(false, _ -> {});
  }

  private static List<String> lines(Trail trail, List<Trail.Event> events) {
    String self =
        trail.devices().stream().filter(Trail.Device::thisDevice).findAny().orElseThrow().id();
    return events.stream()
        .map(
            e ->
                String.join(
                    " ",
                    e.device().equals(self) ? "here" : "there",
                    e.action(),
                    e.kind(),
                    (e.oldPath() == null ? "" : e.oldPath() + " > ") + e.path()))
        .toList();
  }
}
