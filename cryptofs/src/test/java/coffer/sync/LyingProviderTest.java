package coffer.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.fs.History;
import coffer.fs.Tree;
import coffer.sgx.Password;
import coffer.sync.Store.Habit;
import coffer.sync.SyncStatus.State;
import coffer.sync.round.Round.Scope;
import coffer.vault.Mode;
import coffer.vault.Vault;
import coffer.vault.VaultException.Reason;
import com.google.common.collect.MoreCollectors;
import com.google.common.hash.Hashing;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In a sealed vault, nothing that the remote does to a file costs the good one. */
class LyingProviderTest {
  private enum Lie {
    ROLL_BACK,
    FLIP,
    CUT,
    EMPTY,
    DROP,
    SWAP
  }

  private final Store store = new Store(Habit.WEBDAV);
  @TempDir Path folder;
  private Machine a;
  private Machine b;
  private String stored;
  private byte[] older;

  @BeforeEach
  void writeTwoVersions() throws Exception {
    a = Machine.first(folder.resolve("a"), Mode.SEALED, store);
    b = a.another(folder.resolve("b"));
    a.tree.mkdir("in");
    a.tree.write("in/file", Tree.random(70_000));
    a.tree.write("other", Tree.random(70_001));
    both();
    stored = a.stored("in/file");
    older = store.get(stored);
    a.tree.overwrite("in/file", Tree.random(70_002));
    both();
  }

  @AfterEach
  void lock() throws IOException {
    a.close();
    b.close();
  }

  @Test
  void aNewComputerGetsWhatIsWholeOfADamagedPieceAndLaterTheRest() throws Exception {
    Set<String> before = Set.copyOf(store.files.keySet());
    a.tree.unlink("other");
    a.tree.unlink("in/file");
    both();
    String piece =
        store.files.keySet().stream()
            .filter(path -> path.endsWith(".piece") && !before.contains(path))
            .collect(MoreCollectors.onlyElement());
    byte[] good = store.get(piece);
    byte[] damaged = good.clone();
    damaged[1000] ^= 1;
    store.time++;
    store.put(piece, damaged);

    try (Machine c = a.recovered(folder.resolve("c"))) {
      assertThat(c.repairs).singleElement().asString().contains(piece, "only damaged");
      History history = new History(c.tree.fs());
      History.Wish deleted = new History.Wish("/", null, null, null);
      assertThat(history.restore(deleted, () -> {}).failures()).hasSize(1);
      assertThat(User.read(c.tree)).hasSize(2);

      both();
      assertThat(store.get(piece)).isEqualTo(good);
      c.sync();
      assertThat(history.restore(deleted, () -> {}).failures()).isEmpty();
      assertThat(User.read(c.tree)).containsOnlyKeys("in", "in/file", "other");
      assertThat(c.storedFiles()).containsEntry(piece, Arrays.hashCode(good));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachLieIsReportedAndUndoneByTheWriterAndByAnother(boolean locked) throws Exception {
    byte[] good = store.get(stored);
    String other = a.stored("other");
    for (Machine one : new Machine[] {a, b}) {
      if (locked) {
        one.close();
      }
      for (Lie lie : Lie.values()) {
        tell(lie, other);
        Ending ending = one.round(Scope.ASKED);
        assertThat(Files.readAllBytes(one.vault.resolve(stored))).as("%s", lie).isEqualTo(good);
        if (locked && lie == Lie.SWAP) { // With no key, it could be a rename by another client.
          assertThat(ending.message()).contains("only the unlocked vault can tell");
          ending = one.unlock().round(Scope.ASKED);
        }
        assertThat(ending.message()).as("%s", lie).isNull();
        assertThat(store.get(stored)).as("%s", lie).isEqualTo(good);
        assertThat(one.repairs).as("%s", lie).singleElement().asString().startsWith(stored);
        one.repairs.clear();
      }
      both();
      one.assertQuiet();
    }
  }

  @Test
  void aComputerThatLacksTheGoodVersionAsksForIt() throws Exception {
    String other = a.stored("other");
    int size = 80_000;
    for (Lie lie : Lie.values()) {
      byte[] before = b.tree.read("in/file");
      older = store.get(stored);
      a.tree.overwrite("in/file", Tree.random(++size));
      a.sync();
      tell(lie, other);

      Ending ending = b.round(Scope.SEND);
      assertThat(ending.failure()).as("%s", lie).isNotNull();
      assertThat(ending.state()).isNotEqualTo(State.SYNCED);
      assertThat(b.tree.read("in/file")).isEqualTo(before);

      assertThat(a.round(Scope.POLL).message()).isNull();
      assertThat(b.round(Scope.POLL).message()).as("%s", lie).isNull();
      assertThat(b.tree.read("in/file")).isEqualTo(Tree.random(size));
      assertThat(a.repairs).as("%s", lie).isNotEmpty();
      a.repairs.clear();
    }
    b.assertQuiet();
  }

  @Test
  void aForgedNoteMovesALockedVaultsFilesOnlyUntilItIsUnlocked() throws Exception {
    String other = a.stored("other");
    Map<String, String> shown = b.tree.describe();
    byte[] good = store.get(stored);
    b.close();
    byte[] spoilt = good.clone();
    spoilt[50]++;
    store.time++;
    store.put(stored, spoilt);
    store.files.remove(other);
    forgeNote(
        "%016x %d %016x %s\n".formatted(mark(spoilt), spoilt.length, mark(good), stored)
            + "%016x 0 %016x %s\n"
                .formatted(0, mark(Files.readAllBytes(b.vault.resolve(other))), other));
    b.sync();
    assertThat(b.vault.resolve(other)).doesNotExist();

    assertThat(b.unlock().tree.describe()).isEqualTo(shown);
    b.sync();
    assertThat(b.storedFiles())
        .isEqualTo(a.storedFiles())
        .isEqualTo(Machine.carried(store.snapshot()));
    assertThat(b.repairs).hasSize(2);
    b.assertQuiet();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRemoteThatIsPutBackWholeIsBroughtForwardAgain(boolean locked) throws Exception {
    Map<String, byte[]> earlier = store.snapshot();
    a.tree.overwrite("in/file", "newest".getBytes(UTF_8));
    a.tree.write("new", Tree.random(5));
    a.tree.unlink("other");
    both();
    Map<String, Integer> good = a.storedFiles();
    if (locked) {
      a.close();
    }
    store.restore(earlier);

    a.round(Scope.SEND);
    assertThat(a.storedFiles()).isEqualTo(good);
    assertThat(a.repairs).isNotEmpty();
    a.unlock();
    both();
    assertThat(Machine.carried(store.snapshot())).isEqualTo(good).isEqualTo(b.storedFiles());
    b.assertQuiet();
  }

  @Test
  void aSegmentThatIsAlteredOrPlantedIsNeverTaken() throws Exception {
    a.tree.write("new", Tree.random(5));
    Map<String, byte[]> before = store.snapshot();
    a.sync();
    String segment =
        store.files.keySet().stream()
            .filter(path -> path.startsWith("journal/") && !before.containsKey(path))
            .findAny()
            .orElseThrow();
    byte[] altered = store.get(segment).clone();
    altered[200]++;
    store.time++;
    store.put(segment, altered);

    assertThat(b.round(Scope.SEND).failure()).isEqualTo(Reason.DAMAGED);
    assertThat(b.vault.resolve(segment)).doesNotExist();
    both();
    assertThat(b.tree.read("new")).isEqualTo(Tree.random(5));
    b.assertQuiet();
  }

  @Test
  void whatClaimsALaterFormatIsUndoneOrLeftThere() throws Exception {
    Map<String, byte[]> good = store.snapshot();
    byte[] junk = "COFFER\3junk".getBytes(UTF_8);
    store.time++;
    good.keySet().stream()
        .filter(path -> path.matches("(journal|roster)/.*"))
        .forEach(path -> store.put(path, junk));
    store.put("vault.coffer", "{\"format\": 9}".getBytes(UTF_8));

    b.sync();

    good.keySet().removeIf(path -> path.startsWith("sync/"));
    good.forEach((path, bytes) -> assertThat(store.get(path)).as(path).isEqualTo(bytes));
    assertThat(b.repairs).anyMatch(repair -> repair.startsWith("vault.coffer"));

    String name = Hashing.sha256().hashBytes(junk).toString();
    store.put("roster/" + name + ".rec", junk);
    store.put("journal/" + name + ".seg", junk);
    assertThat(b.round(Scope.FULL).failure()).isEqualTo(Reason.DAMAGED);
    b.close();
    b.unlock().assertQuiet();
  }

  @Test
  void aCryptomatorVaultsKeyFileIsCarriedNeitherWay() throws Exception {
    store.put("masterkey.cryptomator", new byte[1]);
    store.put("vault.cryptomator", new byte[1]);
    Files.write(a.vault.resolve("masterkey (1).cryptomator"), new byte[1]);
    forgeNote("%016x 1 %016x masterkey.cryptomator\n".formatted(mark(new byte[1]), 0));
    a.tree.write("new", Tree.random(5));

    assertThat(a.round(Scope.FULL).message()).isNull();
    b.sync();

    assertThat(b.tree.read("new")).isEqualTo(Tree.random(5));
    assertThat(b.vault.toFile().list()).noneMatch(name -> name.endsWith(".cryptomator"));
    assertThat(store.files).doesNotContainKey("masterkey (1).cryptomator");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHeldFileComesBackWithNoStateAndWithNoLink(boolean unlinked) throws Exception {
    byte[] good = store.get(stored);
    b.close();
    tell(Lie.FLIP, "");
    forgeNote(
        "%016x %d %016x %s\n".formatted(mark(store.get(stored)), good.length, mark(good), stored));
    b.sync();
    assertThat(b.vault.resolve(stored)).hasBinaryContent(store.get(stored));
    Files.delete(b.state);

    if (unlinked) {
      try (var fs = Vault.at(b.vault, b.home).unlock(new Password("secret"), false, _ -> {})) {
        new UnlockedSync(b.home, b.vault, fs, Assertions::fail).close();
      }
    } else {
      b.unlock();
    }

    assertThat(b.vault.resolve(stored)).hasBinaryContent(good);
    assertThat(b.unlock().tree.read("in/file")).isEqualTo(Tree.random(70_002));
  }

  @Test
  void aNotePastTheLimitGivesWayToAFullListing() throws Exception {
    forgeNote("of a later version\n".repeat(500_000));
    store.files.put("sync/0123456789abcdef-2.log", store.files.get("sync/0123456789abcdef-1.log"));
    store.put("sync/0123456789abcdef-2.end", new byte[1]);
    store.files.remove(stored);

    b.round(Scope.SEND);

    assertThat(b.repairs).singleElement().asString().startsWith(stored);
  }

  @Test
  void aRevokedComputerLeavesTheFilesAlone() throws Exception {
    a.revoke(b);
    Thread.sleep(60); // An unlocked vault goes by the roster as it was for 50 ms.
    a.tree.overwrite("in/file", "under a new key".getBytes(UTF_8));
    a.sync();
    Map<String, Integer> good = Machine.carried(store.snapshot());

    assertThat(b.round(Scope.FULL).failure()).isEqualTo(Reason.NOT_ENROLLED);
    assertThat(Machine.carried(store.snapshot())).isEqualTo(good);
  }

  private void both() throws IOException {
    store.time++;
    a.sync();
    b.sync();
  }

  private void tell(Lie lie, String other) {
    byte[] bytes = store.get(stored).clone();
    store.time++;
    switch (lie) {
      case ROLL_BACK -> store.put(stored, older);
      case FLIP -> {
        bytes[40_000] ^= 1;
        store.put(stored, bytes);
      }
      case CUT -> store.put(stored, Arrays.copyOf(bytes, 40_000));
      case EMPTY -> store.put(stored, new byte[0]);
      case DROP -> store.files.remove(stored);
      case SWAP -> store.put(stored, store.get(other));
    }
  }

  private void forgeNote(String text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    store.put("sync/0123456789abcdef-1.log", bytes.toByteArray());
    store.put("sync/0123456789abcdef-1.end", new byte[1]);
  }

  /** As docs/sync-protocol.md defines it. */
  private static long mark(byte[] bytes) {
    var high = new CRC32C();
    var low = new CRC32();
    high.update(bytes);
    low.update(bytes);
    return (high.getValue() << 32 | low.getValue()) >>> 1 | 1;
  }
}
