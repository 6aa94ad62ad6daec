package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.core.Parts;
import coffer.posix.Owner;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One device crashes while it writes, and while another's files arrive ahead of their records. */
class CrashWhileSyncingTest extends WithACrashingComputer {
  @Test
  void whatHasArrivedIsLeftToItsAuthor() throws Exception {
    a.tree.write("new", ONE);
    a.tree.write("empty", new byte[0]);
    a.tree.overwrite("edited", TWO);
    a.tree.link("link", "one");
    a.tree.mkdir("folder");
    a.tree.rename("renamed", "moved");
    deliverData();
    crash();

    assertThat(b.survey())
        .containsExactlyInAnyOrder(
            "unconfirmed /new",
            "unconfirmed /empty",
            "unconfirmed /edited",
            "unconfirmed /link",
            "unconfirmed /folder",
            "unconfirmed /moved");
    for (String name : new String[] {"new", "empty", "edited", "moved"}) {
      a.tree.overwrite(name, Tree.random(3));
    }
    a.tree.unlink("link");
    a.tree.rmdir("folder");
    exchange();
  }

  @ParameterizedTest(name = "after a revocation: {0}")
  @ValueSource(booleans = {false, true})
  void aFileThatGotANewHeaderAndThenANewNameKeepsItsAttributes(boolean revoking) throws Exception {
    b.close();
    b.unlock().tree.tag("edited", "kept");
    b.close();
    if (revoking) {
      b.revoke(a);
    }
    unlockForCrash();
    try (FileHandle file = b.tree.find("edited").node().open(true, !revoking)) {
      file.write(0, ByteBuffer.wrap(TWO));
    }
    b.tree.overwrite("edited", TWO);
    b.tree.rename("edited", "moved");
    crash();

    assertThat(b.tree.attributes("moved")).contains(" kept ");
    assertThat(b.survey()).isEmpty();
  }

  @ParameterizedTest(name = "its own side has the name: {0}; {1}")
  @CsvSource({
    "false, edited", "true, edited",
    "false, moved", "true, moved",
    "false, merged", "true, merged"
  })
  void aSideOfAConflictKeepsItsOwnAttributes(boolean own, String how) throws Exception {
    b.close();
    a.restore(b.snapshot());
    Snapshot base = b.snapshot();
    edit(b.unlock(), 3);
    b.tree.tag("edited", "mine");
    edit(a, 4);
    a.tree.tag("edited", "theirs");
    Snapshot first = own ? b.snapshot() : a.snapshot();
    b.restore(Client.SYNCTHING.merge(base, first, own ? a.snapshot() : b.snapshot()));
    String tag = b.tree.attributes("edited").contains(" mine ") ? " mine " : " theirs ";
    String copy =
        b.tree.list("").stream().filter(name -> name.matches("edited.+")).findAny().orElseThrow();
    b.close();
    unlockForCrash();
    if (how.equals("moved")) {
      b.tree.rename("edited", "moved");
    } else {
      edit(b, 5);
    }
    if (how.equals("merged")) {
      b.tree.unlink(copy);
    }
    crash();

    assertThat(b.tree.attributes(how.equals("moved") ? "moved" : "edited")).contains(tag);
    assertThat(b.survey()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"edited", "moved"})
  void norDoesItTakeThoseOfASideThatHasYetToArrive(String name) throws Exception {
    b.close();
    a.restore(b.snapshot());
    edit(a, 4);
    a.tree.tag("edited", "theirs");
    b.unlock().tree.tag("edited", "mine");
    b.tree.fs().flush();
    Map<String, ByteBuffer> files = b.snapshot().files();
    a.snapshot().files().forEach((path, bytes) -> files.putIfAbsent(path, bytes));
    b.restore(new Snapshot(files));
    edit(b, 3);
    b.tree.tag("edited", "mine again");
    b.close();
    unlockForCrash();
    edit(b, 5);
    b.tree.rename("edited", name);
    crash();

    assertThat(b.tree.attributes(name)).contains(" mine again ");
  }

  @Test
  void aYoungFileThatLostItsHeaderAsItWasEmptiedKeepsItsAttributes() throws Exception {
    b.tree.tag("own", "kept");
    b.close();
    unlockForCrash();
    b.tree.find("own").node().open(true, true).close();
    Path stored = b.stored("own");
    b.close();
    Files.write(stored, new byte[0]);
    crash();

    assertThat(b.tree.read("own")).isEmpty();
    assertThat(b.tree.attributes("own")).contains(" kept ");
  }

  @Test
  void itsOwnWorkIsRecorded() throws Exception {
    a.tree.write("new", ONE);
    deliverData();
    b.tree.rename("new", "taken over");
    b.tree.rename("renamed", "moved");
    b.tree.hardLink("file", "second name");
    b.tree.mkdir("folder");
    b.tree.link("link", "one");
    b.tree.touch("link", 1_000_000, 0);
    b.tree.overwrite("edited", TWO);
    try (FileHandle file = b.tree.create("synced")) {
      file.write(0, ByteBuffer.wrap(TWO));
      file.sync(false);
    }
    Map<String, String> written = b.tree.describe();
    crash();

    assertThat(b.survey()).isEmpty();
    assertThat(b.tree.describe()).isEqualTo(written);
  }

  @ParameterizedTest
  @CsvSource({
    "rename, true",
    "rename, false",
    "delete, true",
    "delete, false",
    "edit, true",
    "edit, false"
  })
  void soIsItsWorkOnEitherVersionOfAConflict(String work, boolean onTheCopy) throws Exception {
    b.unlock().tree.overwrite("edited", Tree.random(3));
    a.tree.overwrite("edited", TWO);
    b.restore(Client.SYNCTHING.merge(vaultBefore, b.snapshot(), a.snapshot()));
    assertThat(b.unlock().survey()).isEmpty();
    String copy =
        b.tree.list("").stream().filter(name -> name.contains("conflict")).findAny().get();
    b.close();
    unlockForCrash();

    String name = onTheCopy ? copy : "edited";
    switch (work) {
      case "rename" -> b.tree.rename(name, "settled");
      case "delete" -> b.tree.unlink(name);
      default -> SharedHistoryTest.write(b, name, 1, ONE);
    }
    List<String> written = List.copyOf(b.tree.describe().values());
    crash();

    assertThat(b.survey()).isEmpty();
    assertThat(b.tree.describe().values()).containsExactlyInAnyOrderElementsOf(written);
    assertThat(Parts.journal(b.tree.fs()).inConflict()).hasSize(work.equals("edit") ? 1 : 0);
  }

  @ParameterizedTest
  @CsvSource({"rename", "delete"})
  void soIsFreeingANameThatSyncHasFilledSince(String work) throws Exception {
    b.unlock().tree.overwrite("edited", Tree.random(3));
    b.close();
    homeBefore = Snapshot.of(b.home);
    vaultBefore = b.snapshot();
    Path stored = b.unlock().stored("edited");
    Parts.tree(b.tree.fs()).storage.crashSafety.keepAll();
    if (work.equals("rename")) {
      b.tree.rename("edited", "mine");
    } else {
      b.tree.unlink("edited");
    }
    a.tree.overwrite("edited", TWO);
    Snapshot.put(stored, a.storedBytes("edited"));
    crash();

    Map<String, ByteBuffer> files = new TreeMap<>(a.snapshot().files());
    files.putAll(b.snapshot().files());
    b.restore(new Snapshot(files));
    assertThat(b.survey()).isEmpty();
    assertThat(b.tree.read("edited")).isEqualTo(TWO);
    assertThat(Parts.journal(b.tree.fs()).inConflict()).isEmpty();
  }

  @Test
  void butNotTheLossOfAVersionThatSyncHasOverwritten() throws Exception {
    b.unlock().tree.overwrite("edited", Tree.random(3));
    b.close();
    a.tree.overwrite("edited", TWO);
    Map<String, ByteBuffer> files = new TreeMap<>(a.snapshot().files());
    files.putAll(b.snapshot().files());
    b.restore(new Snapshot(files));
    homeBefore = Snapshot.of(b.home);
    vaultBefore = b.snapshot();
    Path stored = b.unlock().stored("edited");
    Parts.tree(b.tree.fs()).storage.crashSafety.keepAll();
    b.tree.touch("edited", 1_000_000, 0);
    Snapshot.put(stored, a.storedBytes("edited"));
    crash();

    assertThat(b.survey()).containsExactly("overwritten /edited");
  }

  @Test
  void soIsAFileThatGotItsNameOnlyAfterACheckpoint() throws Exception {
    b.unlock().tree.unlink("own");
    CryptoFileSystem fs = b.tree.fs();
    Owner owner = new Owner(Owner.processUser(), 0);
    Namespace.Created made = fs.namespace().createNameless(fs.root(), 0600, owner);
    try (FileHandle file = made.handle()) {
      file.write(0, ByteBuffer.wrap(TWO));
      fs.flush();
      Parts.tree(fs).storage.crashSafety.keepAll();
      var _ = fs.namespace().link(made.found().node(), fs.root(), "named");
    }
    crash();

    assertThat(b.survey()).isEmpty();
    assertThat(b.tree.read("named")).isEqualTo(TWO);
  }

  private void exchange() throws IOException {
    Map<String, ByteBuffer> files = new TreeMap<>(a.snapshot().files());
    String own = b.vault.relativize(b.stored("own")).toString();
    Map<String, ByteBuffer> others = new TreeMap<>(b.snapshot().files());
    others.keySet().removeIf(path -> path.startsWith("d/") && !path.equals(own));
    files.putAll(others);
    for (Computer one : new Computer[] {a, b}) {
      one.restore(new Snapshot(files));
      assertThat(one.tree.read("own")).isEqualTo(ONE);
      assertThat(one.survey()).isEmpty();
    }
  }
}
