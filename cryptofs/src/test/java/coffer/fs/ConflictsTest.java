package coffer.fs;

import static coffer.fs.DamageException.Category.CONFLICT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import coffer.core.Parts;
import coffer.core.view.CopyNames;
import coffer.posix.Errno;
import coffer.vault.Mode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Mode.class)
class ConflictsTest {
  private static final String LONG = "é".repeat(125) + ".odt";

  @TempDir private static Path folder;
  private static List<Peer> peers;

  @Parameter Mode mode;
  private Tree ann;
  private Tree bob;
  private Snapshot base;

  @BeforeParameterizedClassInvocation
  static void create(Mode mode) throws Exception {
    peers = Peer.group(folder.resolve(mode.name()), mode, 2);
  }

  @AfterParameterizedClassInvocation
  static void lock() throws IOException {
    for (Peer peer : peers) {
      peer.close();
    }
  }

  @BeforeEach
  void startEmpty() throws IOException {
    ann = peers.get(0).tree();
    bob = peers.get(1).tree();
    Peer.startAfresh(peers);
    base = peers.getFirst().snapshot();
  }

  @Test
  void everyClientsCopyOfEveryKindOfEntryIsAnOrdinaryEntry() throws IOException {
    for (Client client : Client.values()) {
      startEmpty();
      for (Tree tree : List.of(ann, bob)) {
        String who = tree.equals(ann) ? "ann" : "bob";
        tree.write("a.tar.gz", bytes(who));
        tree.write(LONG, bytes(who + " at length"));
        tree.link(".link", who);
        tree.mkdir("folder");
        tree.write("folder/" + who, bytes(who));
      }
      Map<String, String> shown = sync(client);

      assertThat(shown.values())
          .as("%s", client)
          .containsExactlyInAnyOrder(
              file("ann"),
              file("bob"),
              file("ann at length"),
              file("bob at length"),
              "link ann",
              "link bob",
              "directory",
              "directory",
              file("ann"),
              file("bob"));
      assertThat(ann.list(""))
          .anyMatch(name -> name.matches("a \\(conflict \\w{8}\\)\\.tar\\.gz"))
          .anyMatch(name -> name.matches("é{115} \\(conflict \\w{8}\\)\\.odt"))
          .anyMatch(name -> name.matches("\\.link \\(conflict \\w{8}\\)"))
          .anyMatch(name -> name.matches("folder \\(conflict \\w{8}\\)"));
      assertThat(peers.getFirst().snapshot()).as("reading writes nothing").isEqualTo(base);

      // One by one, and no other entry may notice.
      for (String name : ann.list("")) {
        ann.rename(name, "moved");
        ann.removeAll("moved");
        shown.keySet().removeIf(path -> Path.of(path).startsWith(name));
        assertThat(ann.describe()).isEqualTo(shown);
      }
      assertThat(storedFiles(peers.get(0))).containsExactly("dirid.c9r");
    }
  }

  @Test
  void aCopyCanBeEditedReplacedAndPutInItsOriginalsPlace() throws IOException {
    for (String name : List.of("f.txt", LONG)) {
      startEmpty();
      ann.write(name, bytes("ann"));
      bob.write(name, bytes("bob"));
      sync(Client.DROPBOX);
      String copy = onlyCopy();

      assertThatThrownBy(() -> ann.create(copy)).hasFieldOrPropertyWithValue("errno", Errno.EEXIST);
      assertThat(ann.fs().locator().toPlain(ann.fs().locator().toStored(copy)))
          .isEqualTo("/" + copy);
      ann.overwrite(copy, bytes("edited"));
      assertThat(ann.describe()).isEqualTo(Map.of(name, file("ann"), copy, file("edited")));
      ann.link("new", "a link");
      ann.rename("new", copy);
      assertThat(ann.describe()).isEqualTo(Map.of(name, file("ann"), copy, "link a link"));
      ann.rename(copy, name);
      assertThat(ann.describe()).isEqualTo(Map.of(name, "link a link"));
    }
  }

  @Test
  void aConflictIsAnnouncedOnce() throws IOException {
    ann.write("announced", bytes("ann"));
    bob.write("announced", bytes("bob"));
    peers.getFirst().reported().clear();
    sync(Client.SYNCTHING);
    ann.fs().rescan();
    String stored = ann.fs().locator().toStored(onlyCopy());

    assertThat(peers.getFirst().reported())
        .singleElement()
        .returns(CONFLICT, DamageException::category)
        .returns(stored, DamageException::storedPath);
  }

  @Test
  void aCheckAndAStatusSayWhoWroteEachVersionAndWhen() throws IOException {
    for (Client client : List.of(Client.DROPBOX, Client.SYNCTHING, Client.NEXTCLOUD)) {
      for (String name : List.of("f.txt", LONG)) {
        startEmpty();
        ann.write(name, bytes("ann"));
        bob.write(name, bytes("bob"));
        sync(client);
        Files.setLastModifiedTime(peers.getFirst().stored(onlyCopy()), FileTime.fromMillis(0));
        Files.setLastModifiedTime(peers.getFirst().stored(name), FileTime.fromMillis(60_000));
        String origins =
            mode == Mode.SEALED
                ? ": it %s, and the one under the name %s".formatted(writtenBy(1), writtenBy(0))
                : ": it was modified at 1970-01-01T00:00:00Z, and the one under the name was"
                    + " modified at 1970-01-01T00:01:00Z";

        assertThat(ann.fs().conflictOrigins(ann.fs().locator().toStored(onlyCopy())))
            .matches(origins);
        assertThat(Checker.run(ann.fs(), false, _ -> {}).findings())
            .singleElement()
            .extracting(Health.Item::problem)
            .asString()
            .matches("sync kept this second version" + origins + "; delete .*");
      }
    }
  }

  @Test
  void aRecordThatComesLateNamesItsDeviceThen() throws IOException {
    assumeTrue(mode == Mode.SEALED, "needs a journal");
    ann.write("f", bytes("ann"));
    bob.write("f", bytes("bob"));
    Snapshot ours = peers.getFirst().snapshot();
    Snapshot merged = Client.DRIVE.merge(base, ours, peers.get(1).snapshot());
    Map<String, ByteBuffer> early = new TreeMap<>(merged.files());
    early.keySet().removeIf(path -> !path.startsWith("d/") && !ours.files().containsKey(path));
    new Snapshot(early).restoreTo(vault());
    ann.fs().rescan();
    String stored = ann.fs().locator().toStored(onlyCopy());

    assertThat(ann.fs().conflictOrigins(stored))
        .matches(": it was modified at \\S+, and the one under the name " + writtenBy(0));
    assertThat(ann.fs().originsOf(stored).origins())
        .extracting(one -> one.device() != null)
        .containsExactly(false, true);
    deliver(merged);
    assertThat(ann.fs().conflictOrigins(stored)).matches(": it " + writtenBy(1) + ", .*");
    assertThat(ann.fs().originsOf(stored).origins())
        .hasSize(2)
        .allSatisfy(
            one ->
                assertThat(ann.fs().conflictOrigins(stored))
                    .contains("by " + one.device() + " (", "at " + one.time()));
  }

  @Test
  void aRecordedConflictIsAnnouncedThoughNobodyListsItsFolder() throws IOException {
    assumeTrue(mode == Mode.SEALED, "needs a journal");
    ann.mkdir("deep");
    sync(Client.DRIVE);
    ann.write("deep/f", bytes("ann"));
    bob.write("deep/f", bytes("bob"));
    Snapshot merged =
        Client.DRIVE.merge(base, peers.getFirst().snapshot(), peers.get(1).snapshot());
    ann.fs().rescan(); // No survey is left that could find it.
    peers.getFirst().reported().clear();
    merged.restoreTo(vault());
    Parts.journal(ann.fs()).catchUp(true);

    assertThat(ann.fs().alerts()).isEmpty();
    assertThat(peers.getFirst().reported())
        .singleElement()
        .returns(CONFLICT, DamageException::category);
    deliver(merged);
  }

  @Test
  void aRealNameKeepsItsPlaceAndTheCopyKeepsTheNameThatItGot() throws IOException {
    ann.write("f", bytes("ann"));
    bob.write("f", bytes("bob"));
    sync(Client.DRIVE);
    String first = onlyCopy();
    bob.rename(first, "away");
    bob.rename("away", first); // Now a real name, and the client's is free again.
    bob.overwrite("f", bytes("bob again"));
    ann.unlink(first);
    ann.overwrite("f", bytes("ann again"));
    Map<String, String> shown = sync(Client.DRIVE);

    assertThat(shown).hasSize(3).containsEntry(first, file("bob")).containsValue(file("bob again"));
    ann.unlink(first);
    shown.remove(first);
    assertThat(ann.describe()).isEqualTo(shown);
  }

  @Test
  void entriesOfDifferentKindsUnderOneNameAllShow() throws IOException {
    ann.mkdir("x");
    bob.link("x", "target");
    ann.mkdir("y");
    bob.write("y", bytes("file"));
    ann.link(LONG, "long target");
    bob.write(LONG, bytes("long file"));
    Map<String, String> shown = sync(Client.NEXTCLOUD);
    assertThat(shown).hasSize(6);

    for (String name : List.of("x", "y", LONG)) {
      ann.removeAll(name);
      ann.write(name, bytes("new"));
      shown.put(name, file("new"));
      assertThat(ann.describe()).isEqualTo(shown);
    }
  }

  @Test
  void duplicatedFoldersUnderDAreReadAsOne() throws IOException {
    for (int level : new int[] {1, 2}) {
      startEmpty();
      ann.mkdir("d");
      sync(Client.DRIVE);
      ann.write("d/both", bytes("ann"));
      ann.write("d/ann", bytes("1"));
      bob.write("d/both", bytes("bob"));
      bob.write("d/" + LONG, bytes("2"));
      bob.mkdir("d/sub");
      String stored = ann.fs().locator().toStored("d");
      String duplicate =
          level == 1 ? stored.substring(0, 4) + " (1)" + stored.substring(4) : stored + " (1)";
      Map<String, ByteBuffer> files = new TreeMap<>(peers.getFirst().snapshot().files());
      peers
          .get(1)
          .snapshot()
          .files()
          .forEach((path, bytes) -> files.put(path.replace(stored, duplicate), bytes));
      Map<String, String> shown = deliver(new Snapshot(files));

      assertThat(shown)
          .hasSize(6)
          .containsKeys("d/ann", "d/" + LONG, "d/sub")
          .containsEntry("d/both", file("ann"))
          .containsValue(file("bob"));
      // An editor frees the name and then writes to it.
      ann.rename("d/both", "backup");
      ann.write("d/both", bytes("saved"));
      shown.putAll(Map.of("backup", file("ann"), "d/both", file("saved")));
      assertThat(ann.describe()).isEqualTo(shown);

      ann.removeAll("d");
      assertThat(vault().resolve(stored)).doesNotExist();
      assertThat(vault().resolve(duplicate)).doesNotExist();
    }
  }

  @Test
  void aFolderUnderDThatAClientRenamedIsStillUsed() throws IOException {
    ann.write("f", bytes("kept"));
    Path prefix = vault().resolve(ann.fs().locator().toStored("")).getParent();
    Files.move(prefix, prefix.resolveSibling(prefix.getFileName() + " (1)"));

    assertThat(ann.list("")).containsExactly("f");
    ann.write("g", bytes("new"));
    assertThat(ann.describe()).isEqualTo(Map.of("f", file("kept"), "g", file("new")));
  }

  @Test
  void aFolderMovedToTwoPlacesShowsInOneAndNeverComesBackInTheOther() throws IOException {
    moveToTwoPlaces();
    bob.mkdir("deep/ann");
    assertThat(bob.describe()).containsOnlyKeys("bob", "bob/f", "deep", "deep/ann");
    ann.mkdir("deep/er");
    ann.rename("bob", "deep/er/still");
    ann.fs().rescan();
    assertThat(ann.describe())
        .containsOnlyKeys("deep", "deep/er", "deep/er/still", "deep/er/still/f");
  }

  @Test
  void twoDevicesThatEachDropOneOfAFoldersEntriesKeepTheFolder() throws IOException {
    moveToTwoPlaces();
    ann.rename("bob", "deep/ann");
    bob.write("deep/ann", bytes("takes the name"));
    assertThat(sync(Client.SYNCTHING)).containsValues(file("once"), file("takes the name"));
  }

  @Test
  void deletingWhereAFolderDoesNotShowSparesIt() throws IOException {
    moveToTwoPlaces();
    ann.removeAll("deep");
    assertThat(ann.describe()).containsOnlyKeys("bob", "bob/f");
  }

  @Test
  void soDoesDeletingWhereItIsStillOnItsWayTo() throws IOException {
    bringHalfOfAMove();

    bob.rmdir("deep");

    assertThat(bob.describe()).containsOnlyKeys("d", "d/f");
    assertThat(sync(Client.SYNCTHING)).containsValue(file("once"));
  }

  @Test
  void soDoesARefusedRemovalOfItsOldEntry() throws IOException {
    bringHalfOfAMove();

    assertThatThrownBy(() -> bob.rmdir("d")).hasFieldOrPropertyWithValue("errno", Errno.ENOTEMPTY);

    assertThat(sync(Client.SYNCTHING)).containsOnlyKeys("deep", "deep/d", "deep/d/f");
  }

  @Test
  void aFolderWhoseEntryAClientHasCopiedCanBeRenamedAndBack() throws IOException {
    ann.mkdir("copied");
    ann.write("copied/f", bytes("once"));
    Path entry = peers.getFirst().vault().resolve(Parts.entry(ann.find("copied")).payload().path());
    Files.copy(entry, entry.resolveSibling("dir (1).c9r"));
    ann.fs().rescan();

    ann.rename("copied", "e");
    ann.rename("e", "copied");

    assertThat(sync(Client.SYNCTHING)).containsOnlyKeys("copied", "copied/f");
    assertThat(Checker.run(ann.fs(), false, _ -> {}).findings())
        .noneMatch(finding -> finding.path().startsWith("/copied"));
  }

  @Test
  void aFolderThatSyncMovedKnowsWhatItIsInside() throws IOException {
    for (String path : List.of("a", "a/b", "a/b/c", "z")) {
      ann.mkdir(path);
    }
    sync(Client.SYNCTHING);
    bob.rename("a/b", "z/b");
    sync(Client.SYNCTHING);

    assertThatThrownBy(() -> ann.rename("z", "z/b/c/z"))
        .hasFieldOrPropertyWithValue("errno", Errno.EINVAL);
    ann.rename("a", "z/b/c/a");
  }

  @Test
  void foldersMovedIntoEachOtherShowAtTheTop() throws IOException {
    for (String name : List.of("x", "y")) {
      ann.mkdir(name);
      ann.write(name + "/in " + name, bytes(name));
    }
    sync(Client.SYNCTHING);
    ann.rename("x", "y/x");
    bob.rename("y", "x/y");
    Map<String, String> shown = sync(Client.SYNCTHING);
    String top = onlyCopy();
    String inner = top + (top.startsWith("x") ? "/y" : "/x");

    assertThat(shown).hasSize(4).containsKey(inner).containsValues(file("x"), file("y"));
    ann.rename(inner, "out");
    ann.fs().rescan();
    assertThat(ann.list("")).containsExactly("out", top);
    assertThat(ann.describe()).hasSize(4);
    bob.removeAll(top);
    assertThat(storedFiles(peers.get(1))).containsExactly("dirid.c9r");
  }

  @Test
  void foldersMovedIntoEachOtherUnderLongNamesAreNoDamage() throws IOException {
    ann.mkdir("x");
    ann.mkdir("y");
    sync(Client.SYNCTHING);
    ann.rename("x", "y/" + LONG);
    bob.rename("y", "x/" + LONG);

    assertThat(sync(Client.SYNCTHING)).hasSize(2);
    assertThat(Checker.run(ann.fs(), false, _ -> {}).count(Health.Severity.DAMAGE)).isZero();
  }

  @Test
  void anEditOutlivesTheDeletionOfItsLongName() throws IOException {
    ann.write(LONG, bytes("old"));
    sync(Client.SYNCTHING);
    ann.unlink(LONG);
    bob.overwrite(LONG, bytes("new"));

    assertThat(sync(Client.SYNCTHING)).containsExactly(Map.entry(onlyCopy(), file("new")));
    String copy = onlyCopy();
    assertThat(copy).startsWith(mode == Mode.SEALED ? LONG.substring(0, 100) : "unnamed");
    ann.write(LONG, bytes("anew"));
    assertThat(ann.describe()).isEqualTo(Map.of(copy, file("new"), LONG, file("anew")));
    bob.rename(copy, LONG);
    assertThat(bob.describe()).isEqualTo(Map.of(LONG, file("new")));
  }

  @Test
  void temporaryFilesAreIgnoredAndSurvive() throws IOException {
    ann.mkdir("d");
    ann.write("d/f", bytes("f"));
    ann.write("d/" + LONG, bytes("long"));
    ann.link("d/l", "target");
    Map<String, String> shown = ann.describe();
    Map<String, ByteBuffer> files = new TreeMap<>(peers.getFirst().snapshot().files());
    List<String> temporary = new ArrayList<>();
    for (String path : List.copyOf(files.keySet())) {
      for (Client client : path.startsWith("d/") ? Client.values() : new Client[0]) {
        temporary.add(client.temporaryFor(path));
        files.put(temporary.getLast(), files.get(path));
      }
    }
    peers.getFirst().reported().clear();

    assertThat(deliver(new Snapshot(files))).isEqualTo(shown);
    assertThat(peers.getFirst().reported()).isEmpty();
    ann.rename("d", "e");
    ann.rename("e/l", "e/m");
    ann.removeAll("e");
    assertThat(ann.describe()).isEmpty();
    assertThat(peers.getFirst().snapshot().files().keySet()).containsAll(temporary);
  }

  private void bringHalfOfAMove() throws IOException {
    shareAFolderToMove();
    ann.rename("d", "deep/d");
    Snapshot both = peers.get(1).snapshot();
    both.files().putAll(peers.getFirst().snapshot().files());
    both.restoreTo(peers.get(1).vault());
    base = both;
    bob.fs().rescan();
  }

  private void shareAFolderToMove() throws IOException {
    ann.mkdir("deep");
    ann.mkdir("d");
    ann.write("d/f", bytes("once"));
    sync(Client.SYNCTHING);
  }

  private void moveToTwoPlaces() throws IOException {
    shareAFolderToMove();
    ann.rename("d", "deep/ann");
    bob.rename("d", "bob");
    assertThat(sync(Client.SYNCTHING)).containsOnlyKeys("bob", "bob/f", "deep");
  }

  private Map<String, String> sync(Client client) throws IOException {
    return deliver(client.merge(base, peers.getFirst().snapshot(), peers.get(1).snapshot()));
  }

  /** Returns what both devices then show. */
  private Map<String, String> deliver(Snapshot files) throws IOException {
    base = files;
    for (Peer peer : peers) {
      // No client removes a record that a device has written since, of what the changes came to.
      Map<String, ByteBuffer> all = peer.snapshot().files();
      all.keySet().removeIf(path -> !path.startsWith("journal/"));
      all.putAll(files.files());
      new Snapshot(all).restoreTo(peer.vault());
      peer.tree().fs().rescan();
    }
    Map<String, String> shown = ann.describe();
    assertThat(bob.describe()).isEqualTo(shown);
    return shown;
  }

  /** A pattern. The devices have one name, so only their ids tell them apart. */
  private static String writtenBy(int peer) {
    String id = Parts.journal(peers.get(peer).tree().fs()).memberId().substring(0, 8);
    return "was written by [^,]* \\(" + id + "\\) at 2\\d{3}-\\S+Z";
  }

  private String onlyCopy() throws IOException {
    List<String> copies = ann.list("").stream().filter(CopyNames::isDerived).toList();
    assertThat(copies).hasSize(1);
    return copies.getFirst();
  }

  private static List<String> storedFiles(Peer peer) throws IOException {
    return Snapshot.of(peer.vault().resolve("d")).files().keySet().stream()
        .map(path -> Path.of(path).getFileName().toString())
        .toList();
  }

  private static Path vault() {
    return peers.getFirst().vault();
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  private static String file(String text) {
    return Tree.file(bytes(text));
  }
}
