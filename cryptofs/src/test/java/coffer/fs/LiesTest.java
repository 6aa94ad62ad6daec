package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.core.Parts;
import coffer.core.store.Entry;
import coffer.fs.DamageException.Category;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Verdict;
import coffer.journal.Version;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A provider changes the stored files, and is caught. */
class LiesTest {
  @TempDir Path folder;
  private Computer a;
  private final Map<Lie, byte[]> earlier = new EnumMap<>(Lie.class);
  private byte[] other;

  @BeforeEach
  void create() throws Exception {
    a = Computer.first(folder.resolve("a"));
  }

  @AfterEach
  void lock() throws IOException {
    a.close();
  }

  @ParameterizedTest(name = "while locked: {0}")
  @ValueSource(booleans = {false, true})
  void aLoneDeviceRefusesEveryLieUntilItIsAccepted(boolean locked) throws Exception {
    Map<Lie, Path> victims = prepare(a);
    if (locked) {
      a.close();
    }
    tellAll(victims);
    if (locked) {
      a.unlock();
    }

    for (Lie lie : Lie.values()) {
      a.reported.clear();
      assertThatThrownBy(() -> a.tree.read("dir/" + lie)).isInstanceOf(IOException.class);
      assertThat(a.reported).as("%s", lie).hasSize(1);
      assertThat(a.reported.getFirst().category()).isEqualTo(Category.VIOLATION);
      assertThat(a.reported.getFirst())
          .hasMessageContainingAll("expected the 70000 bytes that", "coffer accept")
          .hasMessageNotContaining(lie.name());
    }
    List<String> found =
        List.of(
            "replaced /dir/ANOTHER_FILE",
            "missing /dir/NOTHING",
            "stale /dir/OLD_BLOCK",
            "stale /dir/OLD_FILE",
            "damaged /dir/SHORTENED");
    assertThat(a.verifier().alerts()).isEqualTo(a.verifier().survey());
    assertThat(a.survey()).isEqualTo(found);

    assertThat(a.verifier().accept("dir/OLD_FILE")).hasSize(1);
    assertThat(a.tree.read("dir/OLD_FILE")).isEqualTo(Tree.random(70_000));
    a.tree.overwrite("dir/SHORTENED", new byte[1]);
    a.tree.rename("dir/OLD_BLOCK", "moved");
    assertThat(a.unlock().survey()).containsExactly(found.get(0), found.get(1), "stale /moved");
    a.verifier().accept("/");
    assertThat(a.unlock().survey()).isEmpty();
  }

  @Test
  void aSecondDeviceCatchesLiesAboutWhatItHasOnlyRead() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      Map<Lie, Path> victims = prepare(b);
      tellAll(victims);

      for (Lie lie : List.of(Lie.OLD_FILE, Lie.OLD_BLOCK, Lie.SHORTENED)) {
        assertThatThrownBy(() -> b.tree.read("dir/" + lie)).isInstanceOf(DamageException.class);
      }
      b.reported.clear();
      b.tree.read("dir/ANOTHER_FILE"); // A rename whose record is late looks just the same.
      assertThat(b.reported).singleElement().asString().contains("another entry's");
      assertThat(b.survey())
          .containsExactly(
              "misplaced /dir/ANOTHER_FILE",
              "missing /dir/NOTHING",
              "stale /dir/OLD_BLOCK",
              "stale /dir/OLD_FILE",
              "damaged /dir/SHORTENED");

      b.verifier().accept("dir");
      a.pull(b);
      assertThat(a.survey()).containsExactly("damaged /dir/SHORTENED");
      assertThat(a.tree.read("dir/OLD_FILE")).isEqualTo(Tree.random(70_000));
    }
  }

  @Test
  void anOldBlockPutIntoAnOpenFileIsNeverRead() throws Exception {
    Lie.write(a.tree, "file");
    byte[] earlier = a.storedBytes("file");
    Lie.edit(a.tree, "file");
    try (FileHandle file = a.unlock().tree.find("file").node().open(true, false)) {
      Lie.OLD_BLOCK.tell(a.stored("file"), earlier, earlier);

      assertThatThrownBy(() -> file.read(0, 10)).isInstanceOf(IOException.class);
      assertThatThrownBy(() -> file.write(1, ByteBuffer.allocate(1)))
          .isInstanceOf(IOException.class);
      assertThat(a.reported).anyMatch(report -> report.category() == Category.VIOLATION);
    }
  }

  @ParameterizedTest(name = "with a second device: {0}")
  @ValueSource(booleans = {false, true})
  void aRedirectedFolderAnOldLinkAndADeletedFileAreCaught(boolean company) throws Exception {
    if (company) {
      a.another(folder.resolve("b")).close();
    }
    a.tree.mkdir("one");
    a.tree.mkdir("two");
    a.tree.write("two/file", new byte[1]);
    a.tree.link("link", "old");
    a.tree.write("deleted", new byte[1]);
    Path deleted = a.stored("deleted");
    byte[] deletedBytes = a.storedBytes("deleted");
    byte[] oldLink = a.storedBytes("link");
    a.tree.unlink("deleted");
    a.tree.unlink("link");
    a.tree.link("link", "new");
    Path one = a.vault.resolve(Parts.entry(a.tree.find("one")).payload().path());
    Path two = a.vault.resolve(Parts.entry(a.tree.find("two")).payload().path());

    Snapshot.put(deleted, deletedBytes);
    Snapshot.put(a.stored("link"), oldLink);
    byte[] first = Files.readAllBytes(one);
    Snapshot.put(one, Files.readAllBytes(two));
    Snapshot.put(two, first);

    assertThatThrownBy(() -> a.tree.read("deleted")).hasMessageContaining("was deleted");
    assertThatThrownBy(() -> a.tree.describe("link")).hasMessageContaining("older version");
    if (!company) {
      assertThatThrownBy(() -> a.tree.list("one")).hasMessageContaining("another folder");
    }
    String kind = company ? "misplaced" : "replaced";
    assertThat(a.survey())
        .containsExactly("unexpected /deleted", "stale /link", kind + " /one", kind + " /two");
  }

  @Test
  void aVaultThatIsPutBackRaisesOneQuestionAndOneAnswerQuietsEveryDevice() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      for (int i = 0; i < 20; i++) {
        a.tree.write("file" + i, new byte[1]);
      }
      Snapshot backup = a.snapshot();
      for (int i = 0; i < 20; i++) {
        a.tree.overwrite("file" + i, new byte[2]);
      }
      b.pull(a);
      b.tree.overwrite("file0", new byte[3]);
      b.tree.mkdir("new");
      b.tree.write("new/file", new byte[1]);
      a.pull(b);
      assertThat(a.survey()).isEqualTo(b.survey()).isEmpty();
      a.close();
      a.restore(backup);
      b.restore(backup);

      assertThatThrownBy(() -> a.unlock().tree.read("file1")).hasMessageContaining("put back");
      assertThat(a.survey()).isEqualTo(b.survey()).containsExactly("rolled-back /");
      assertThat(a.reported.stream().map(Throwable::getMessage).distinct()).hasSize(1);

      a.verifier().accept("");
      b.pull(a);
      assertThat(a.survey()).isEqualTo(b.survey()).isEmpty();
      assertThat(b.tree.describe().values()).hasSize(20).containsOnly(Tree.file(new byte[1]));
    }
  }

  @Test
  void aDeviceThatOnlyReadsAsksTheSameOneQuestion() throws Exception {
    try (Computer reader = a.another(folder.resolve("b"))) {
      a.tree.write("one", new byte[1]);
      a.tree.write("two", new byte[1]);
      Snapshot backup = a.snapshot();
      a.tree.overwrite("one", new byte[2]);
      a.tree.overwrite("two", new byte[2]);
      reader.pull(a);
      reader.tree.describe();
      reader.restore(backup);

      assertThatThrownBy(() -> reader.tree.read("one")).hasMessageContaining("earlier state");
      assertThat(reader.survey()).containsExactly("rolled-back /");
      reader.verifier().accept("/");
      assertThat(reader.survey()).isEmpty();
    }
  }

  @Test
  void aFolderThatLeadsElsewhereUnderItsRecordedNonceIsStale() throws Exception {
    a.tree.mkdir("folder");
    Journal journal = Parts.journal(a.tree.fs());
    Entry entry = Parts.entry(a.tree.find("folder"));
    Key key = new Key(entry.directory().id(), entry.name().encrypted());
    Version real = journal.heads(key).getFirst().version();
    long[] marks = {real.mark(0)};
    String other = new UUID(0, 0).toString();

    assertThat(journal.judge(key, real)).isEqualTo(Verdict.CURRENT);
    assertThat(
            journal.judge(
                key,
                new Version(real.kind(), real.fileId(), real.size(), new long[1], marks, other)))
        .isEqualTo(Verdict.STALE);
  }

  @Test
  void aJournalThatIsCutReorderedOrForgedIsCaught() throws Exception {
    for (int i = 0; i < 3; i++) {
      a.tree.write("file" + i, new byte[1]);
      a.tree.fs().flush();
    }
    Snapshot whole = a.snapshot();
    List<Path> segments;
    try (Stream<Path> all = Files.list(a.vault.resolve("journal"))) {
      segments = all.toList();
    }
    assertThat(segments).hasSize(3);
    byte[] first = Files.readAllBytes(segments.getFirst());

    for (Path segment : segments) {
      Files.delete(segment);
      assertThat(a.survey()).containsExactly("rolled-back /");
      a.restore(whole);
      assertThat(a.survey()).isEmpty();
    }
    Snapshot.put(segments.get(0), Files.readAllBytes(segments.get(1)));
    Snapshot.put(segments.get(1), first);
    assertThat(a.survey()).containsExactly("forged-journal /", "forged-journal /");
    a.restore(whole);
    for (int at = 0; at < first.length; at += 7) {
      Bits.flip(segments.getFirst(), at);
      assertThat(a.survey()).as("byte %d", at).isNotEmpty();
      Bits.flip(segments.getFirst(), at);
    }
    Snapshot.put(segments.getFirst(), Arrays.copyOf(first, first.length - 1));
    assertThat(a.survey()).contains("incomplete-journal /");
    a.restore(whole);

    first[95] = 4; // Its sequence number, so that it passes for the next.
    Snapshot.put(a.vault.resolve("journal/next.seg"), first);
    assertThat(a.unlock().reported).anyMatch(report -> report.getMessage().contains("is forged"));
    a.verifier().accept("");
    assertThat(a.survey()).isEmpty();
  }

  /** Has {@code a} write and edit a file for each lie, which {@code victim} reads. */
  private Map<Lie, Path> prepare(Computer victim) throws Exception {
    Map<Lie, Path> stored = new EnumMap<>(Lie.class);
    a.tree.mkdir("dir");
    Lie.write(a.tree, "other");
    other = a.storedBytes("other");
    for (Lie lie : Lie.values()) {
      Lie.write(a.tree, "dir/" + lie);
      earlier.put(lie, a.storedBytes("dir/" + lie));
      Lie.edit(a.tree, "dir/" + lie);
    }
    victim.pull(a);
    victim.tree.describe();
    for (Lie lie : Lie.values()) {
      stored.put(lie, victim.stored("dir/" + lie));
    }
    return stored;
  }

  private void tellAll(Map<Lie, Path> victims) throws IOException {
    for (Lie lie : Lie.values()) {
      lie.tell(victims.get(lie), earlier.get(lie), other);
    }
  }
}
