package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.core.Parts;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A device changes what another has only just changed, and crashes before it records that. */
class CrashAfterAnArrivalTest extends WithACrashingComputer {
  @BeforeEach
  void agree() throws Exception {
    b.close();
    a.restore(b.snapshot());
  }

  @ParameterizedTest(name = "{0} bytes, emptied: {1}, in a new epoch: {2}")
  @CsvSource({
    "4, false, false",
    "4, true, false",
    "4, false, true",
    "3000000, false, false",
    "3000000, true, false"
  })
  void changingWhatHasJustArrivedLeavesNoAlarm(int size, boolean empties, boolean revoking)
      throws Exception {
    a.tree.overwrite("edited", Tree.random(size));
    b.restore(a.snapshot());
    b.close();
    if (revoking) {
      b.revoke(a);
    }
    unlockForCrash();
    try (FileHandle file = b.tree.find("edited").node().open(true, empties)) {
      file.write(0, ByteBuffer.wrap(Tree.random(5)));
    }
    crash();

    assertThat(b.survey()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"rename, delete", "rename, rename", "link, delete", "link, edit"})
  void aNameWhoseFileIsStillOnItsWayIsNotDeleted(String theirs, String ours) throws Exception {
    a.tree.tag("edited", "kept");
    if (theirs.equals("rename")) {
      a.tree.rename("edited", "awaited");
    } else {
      a.tree.hardLink("edited", "awaited");
    }
    deliverRecords();
    unlockForCrash();
    work(ours);
    if (ours.equals("edit")) {
      b.tree.unlink("edited");
    }
    crash();
    Snapshot.put(
        b.vault.resolve(a.vault.relativize(a.stored("awaited"))), a.storedBytes("awaited"));
    b.tree.fs().rescan();

    assertThat(b.survey()).isEmpty();
    assertThat(b.tree.read("awaited")).isEqualTo(ONE);
    if (ours.equals("rename")) {
      assertThat(b.tree.attributes("mine")).contains(" kept ");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"rename", "delete"})
  void aFileThatIsEditedAndThenTakenAwayIsNotAwaited(String then) throws Exception {
    a.tree.overwrite("edited", TWO);
    a.snapshot().restoreTo(b.vault);
    unlockForCrash();
    edit(b, 5);
    work(then);
    crash();

    assertThat(b.survey()).isEmpty();
  }

  @Test
  void aFileThatSyncHasYetToMoveDoesNotPassForOneMovedBack() throws Exception {
    a.tree.rename("renamed", "moved");
    deliverRecords();
    unlockForCrash();
    b.tree.write("another", ONE);
    crash();
    Path old = b.stored("renamed");
    Files.move(old, b.vault.resolve(a.vault.relativize(a.stored("moved"))));
    b.tree.fs().rescan();

    assertThat(b.survey()).isEmpty();
  }

  @ParameterizedTest(name = "a new file: {0}; {1}")
  @CsvSource({
    "false, edit", "false, rename", "false, delete",
    "true, edit", "true, rename", "true, delete"
  })
  void aVersionThatWasChangedAheadOfItsRecordIsNotAwaited(boolean isNew, String ours)
      throws Exception {
    if (isNew) {
      a.tree.unlink("edited");
      a.snapshot().restoreTo(b.vault);
      b.unlock().tree.describe();
      b.close();
      a.tree.write("edited", TWO);
    } else {
      a.tree.overwrite("edited", TWO);
    }
    a.tree.tag("edited", "theirs");
    unlockForCrash();
    deliverData();
    work(ours);
    crash();
    deliverRecords();
    a.restore(b.snapshot());

    for (Computer one : List.of(a, b)) {
      assertThat(one.survey()).isEmpty();
      assertThat(Parts.journal(one.tree.fs()).inConflict()).isEmpty();
    }
    assertThat(a.tree.describe()).isEqualTo(b.tree.describe());
    if (!ours.equals("delete")) {
      assertThat(a.tree.attributes(ours.equals("edit") ? "edited" : "mine")).contains(" theirs ");
    }
  }

  @Test
  void norDoesItTakeTheAttributesOfTheFileThatItIsRenamedOver() throws Exception {
    a.tree.tag("edited", "kept");
    a.tree.tag("renamed", "replaced");
    a.snapshot().restoreTo(b.vault);
    b.unlock().tree.describe();
    b.close();
    edit(a, 4);
    unlockForCrash();
    deliverData();
    b.tree.rename("edited", "renamed");
    crash();
    deliverRecords();

    assertThat(b.survey()).isEmpty();
    assertThat(b.tree.attributes("renamed")).contains(" kept ");
  }

  @Test
  void anEditThatSyncHasSinceMadeAConflictCopyReplacesWhatWasEdited() throws Exception {
    a.tree.overwrite("edited", TWO);
    a.snapshot().restoreTo(b.vault);
    unlockForCrash();
    edit(b, 5);
    Path stored = b.stored("edited");
    b.close();
    edit(a, 6);
    String name = stored.getFileName().toString().replace(".c9r", " (conflicted copy).c9r");
    Files.move(stored, stored.resolveSibling(name));
    deliver(stored, a.storedBytes("edited"));
    crash();

    assertThat(b.survey()).containsExactly("unconfirmed /edited");
    deliverRecords();
    assertThat(b.survey()).isEmpty();
    assertThat(b.tree.list("")).filteredOn(shown -> shown.startsWith("edited")).hasSize(2);
  }

  @Test
  void aConflictCopyThatStaysOpenIsClaimedAgainAfterACheckpoint() throws Exception {
    Snapshot base = b.snapshot();
    edit(b.unlock(), 3);
    edit(a, 4);
    b.restore(Client.SYNCTHING.merge(base, a.snapshot(), b.snapshot()));
    assertThat(b.survey()).isEmpty();
    String copy =
        b.tree.list("").stream().filter(name -> name.matches("edited.+")).findAny().orElseThrow();
    try (FileHandle file = b.tree.find(copy).node().open(true, false)) {
      file.write(0, ByteBuffer.wrap(Tree.random(5)));
      b.tree.fs().flush();
      loseRecordsFromHere();
      file.write(0, ByteBuffer.wrap(Tree.random(6)));
    }
    crash();

    assertThat(b.survey()).isEmpty();
  }

  /** docs/crashes.md lists this among its limits. */
  @Test
  void aRenameWhoseClaimAPowerCutHasTakenLosesNoFile() throws Exception {
    a.tree.overwrite("edited", TWO);
    a.snapshot().restoreTo(b.vault);
    unlockForCrash();
    work("rename");
    b.close();
    for (var file : Snapshot.of(b.home).files().entrySet()) {
      if (file.getKey().contains("/undo/")) {
        Files.write(b.home.resolve(file.getKey()), Snapshot.bytes(file.getValue().slice(0, 24)));
      }
    }
    crash();

    assertThat(b.survey()).containsExactly("pending /edited");
    assertThat(b.tree.read("mine")).isEqualTo(TWO);
    b.verifier().accept("");
    assertThat(b.survey()).isEmpty();
  }

  private void work(String what) throws IOException {
    switch (what) {
      case "rename" -> b.tree.rename("edited", "mine");
      case "delete" -> b.tree.unlink("edited");
      default -> edit(b, 5);
    }
  }

  private void deliverRecords() throws IOException {
    Map<String, ByteBuffer> files = new TreeMap<>(a.snapshot().files());
    files.keySet().removeIf(path -> path.startsWith("d/"));
    files.putAll(b.snapshot().files());
    b.restore(new Snapshot(files));
  }
}
