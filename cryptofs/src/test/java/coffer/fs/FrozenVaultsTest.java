package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.audit.Auditor;
import coffer.audit.Bundle;
import coffer.audit.Database;
import coffer.audit.Trail;
import coffer.core.Parts;
import coffer.core.content.Geometry;
import coffer.core.crash.Crash;
import coffer.core.store.VersionClaim;
import coffer.heads.TestWitness;
import coffer.journal.Change;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.SmallLimits;
import coffer.posix.Descriptor;
import coffer.sgx.Board;
import coffer.sgx.Password;
import coffer.sgx.Proposal;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sgx.Roster;
import coffer.vault.BoardText;
import coffer.vault.DeviceHome;
import coffer.vault.KeyFile;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import com.google.common.io.MoreFiles;
import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Opens what earlier versions of Coffer wrote. If this fails, people's vaults would too: mend the
 * product, and never the files in tests/frozen. A new format adds its own rows.
 */
class FrozenVaultsTest {
  private static final Path FROZEN = Path.of(System.getProperty("coffer.root"), "tests/frozen");
  private static final Gson GSON = new Gson();

  private record Device(String password, Map<String, List<String>> versions) {}

  private record Expected(
      Map<String, String> files,
      Map<String, String> attributes,
      Map<String, Map<String, String>> snapshots,
      Map<String, Device> devices,
      Map<String, List<String>> audit) {}

  @TempDir Path copy;
  private final List<DamageException> reported = new CopyOnWriteArrayList<>();
  private Expected expected;

  @ParameterizedTest
  @CsvSource({
    "1/sealed, laptop",
    "1/sealed, desktop",
    "1/cryptomator, laptop",
    "1/past, laptop",
    "2/team, laptop"
  })
  void aDeviceFindsAllAsItLeftItAndGoesOn(String frozen, String name) throws Exception {
    thaw(frozen, FileTime.fromMillis(System.currentTimeMillis()));
    Device device = expected.devices.get(name);
    Vault vault = vault(name);
    assertThat(vault.isSecondCopy()).isFalse();
    assertThat(vault.isUnsettled()).isFalse();

    try (Tree tree = unlock(vault, device.password)) {
      assertSound(tree);
      if (expected.audit != null) {
        assertAudit(tree);
      }
      assertThat(restoreEveryVersion(tree)).isNotEmpty().isEqualTo(device.versions);
      tree.overwrite("sizes/0", Tree.random(9));
      assertThat(tree.read("sizes/0")).isEqualTo(Tree.random(9));
      assertThat(Checker.run(tree.fs(), false, _ -> {}).count(Health.Severity.DAMAGE)).isZero();
    }
  }

  @ParameterizedTest
  @CsvSource({"1/sealed", "1/cryptomator", "2/team"})
  void theRecoveryKeyLetsANewDeviceIn(String frozen) throws Exception {
    thaw(frozen, FileTime.fromMillis(0));
    RecoveryKey key = RecoveryKey.parse(Files.readString(copy.resolve("key.txt")));

    vault("new").recover(key, Protection.SOFTWARE, new Password("new"));

    try (Tree tree = unlock(vault("new"), "new")) {
      assertSound(tree);
    }
  }

  @Test
  void anotherMemberHasTheVersionsThatWereSharedBeforeTheUpgrade() throws Exception {
    thaw("2/team", FileTime.fromMillis(System.currentTimeMillis()));
    Map<String, List<String>> made = expected.devices.get("laptop").versions;

    try (Tree tree = unlock(vault("desktop"), expected.devices.get("desktop").password)) {
      assertSound(tree);
      assertAudit(tree);
      assertThat(restoreEveryVersion(tree))
          .containsOnlyKeys("old/large", "old/notes")
          .allSatisfy((path, versions) -> assertThat(versions).isSubsetOf(made.get(path)));
    }
  }

  /** Neither of the last two has seen the segments that are in a pack. */
  @ParameterizedTest
  @CsvSource({"laptop", "desktop", "new"})
  void everyDeviceHasTheAttributesAndTheSnapshots(String name) throws Exception {
    thaw("1/past", FileTime.fromMillis(System.currentTimeMillis()));
    Device device = expected.devices.getOrDefault(name, new Device("new", Map.of()));
    if (name.equals("new")) {
      RecoveryKey key = RecoveryKey.parse(Files.readString(copy.resolve("key.txt")));
      vault(name).recover(key, Protection.SOFTWARE, new Password(device.password));
    }

    try (Tree tree = unlock(vault(name), device.password)) {
      assertSound(tree);
      assertThat(expected.attributes).isNotEmpty();
      for (var one : expected.attributes.entrySet()) {
        assertThat(tree.attributes(one.getKey())).as(one.getKey()).isEqualTo(one.getValue());
      }
      SharedHistory shared = SharedHistory.of(tree.fs()).orElseThrow();
      assertThat(shared.snapshots(() -> {}))
          .extracting(SharedHistory.Snapshot::name)
          .containsExactly("first", "last");
      for (var snapshot : expected.snapshots.entrySet()) {
        try (Tree past = new Tree(shared.view(new SharedHistory.Moment(snapshot.getKey(), null)))) {
          assertThat(past.describe()).isEqualTo(snapshot.getValue());
        }
      }
      assertThat(shared.state().notices()).isEmpty();
    }
  }

  @Test
  void aBoardIsAsItWasLeftAndItsOpenProposalPasses() throws Exception {
    thaw("2/team", FileTime.fromMillis(0));
    SealedVault desktop = (SealedVault) vault("desktop");
    Roster roster = desktop.devices().roster();
    Board board = desktop.decisions().board().orElseThrow();
    assertThat(BoardText.policy(roster, board.policies().getFirst()))
        .matches("2 of desktop \\S+, laptop \\S+, with a veto for desktop \\S+");
    assertThat(SharedHistory.Setting.decidedBy(board).orElseThrow().days()).isEqualTo(36_500);
    assertThat(board.proposals())
        .extracting(Proposal::state)
        .filteredOn(state -> state != Proposal.State.DECIDED)
        .containsExactlyInAnyOrder(Proposal.State.OPEN, Proposal.State.REJECTED);

    Password readers = new Password(expected.devices.get("reader").password);
    assertThat(vault("reader").isReader()).isTrue();
    try (Tree tree = new Tree(vault("reader").unlock(readers, true, reported::add))) {
      assertSound(tree);
    }
    String file = Files.readString(copy.resolve("ci-key.txt"));
    KeyFile key = KeyFile.open(file, desktop.path());
    try (Tree tree =
        new Tree(
            Vault.at(desktop.path(), key.home()).unlock(key.password(), true, reported::add))) {
      assertSound(tree);
    } finally {
      KeyFile.discard(key.home());
    }

    Proposal open =
        board.proposals().stream()
            .filter(one -> one.state() == Proposal.State.OPEN)
            .findAny()
            .get();
    desktop.decisions().approve(open, null, new Password(expected.devices.get("desktop").password));
    assertThatThrownBy(() -> KeyFile.open(file, desktop.path())).hasMessageContaining("revoked");
  }

  @Test
  void aWitnessAndItsDevicesGoOnWhereTheyLeftOff() throws Exception {
    thaw("1/witnessed", FileTime.fromMillis(0));
    try (TestWitness witness = new TestWitness(copy)) {
      witness.start("witness");
      witness.answerAtEveryAddress();

      for (String name : List.of("desktop", "laptop")) {
        try (Tree tree = unlock(vault(name), expected.devices.get(name).password)) {
          assertSound(tree);
          WitnessState state = tree.fs().witness().orElseThrow();
          assertThat(state.strict()).isTrue();
          assertThat(state.state()).isEqualTo(WitnessState.State.CURRENT);
          assertThat(state.devices())
              .filteredOn(WitnessState.Device::needsWitness)
              .extracting(WitnessState.Device::name)
              .containsExactly("desktop");
        }
        assertThat(((SealedVault) vault(name)).witness().state(true).orElseThrow())
            .matches(state -> !state.untold() && state.alerts().isEmpty());
      }
      Password stolen = new Password(expected.devices.get("stolen").password);
      assertThatThrownBy(() -> vault("stolen").unlock(stolen, true, _ -> {}))
          .hasMessageContaining("shut it out");
    }
  }

  @ParameterizedTest
  @CsvSource({"1/crashed", "1/claimed"})
  void aCrashFromBeforeAnUpgradeIsMended(String frozen) throws Exception {
    thaw(frozen, FileTime.fromMillis(0)); // A file that was written since would be left alone.
    assertThat(vault("laptop").isUnsettled()).isTrue();

    try (Tree tree = unlock(vault("laptop"), expected.devices.get("laptop").password)) {
      assertSound(tree);
    }
  }

  /** A copy has other inode numbers, so the recovery cannot act on these claims. */
  @Test
  void claimsOnFilesThatWereBeingWrittenAreStillUnderstood() throws Exception {
    thaw("1/edited", FileTime.fromMillis(0));
    Crash crash;
    try (Descriptor log = Descriptor.openDirectory(ledger().resolveSibling("undo"))) {
      crash = new Crash(log.place());
      crash.close();
    }

    try (Tree tree = unlock(vault("laptop"), expected.devices.get("laptop").password)) {
      assertThat(tree.describe()).isEqualTo(expected.files);
      long anew = fileId(tree, "sealed anew");
      assertThat(crash.formerIdOf(fileId(tree, "in place"))).isNull();
      assertThat(crash.claims)
          .noneMatch(claim -> claim.takes() || claim.early())
          .extracting(VersionClaim::fileId)
          .containsExactly(crash.formerIdOf(anew), anew, fileId(tree, "in place"));
    }
  }

  /** As a kill leaves it: the former file is emptied last. */
  @ParameterizedTest
  @CsvSource({"1/sealed, 0", "1/sealed, 50", "1/sealed, 100", "1/crashed, 50", "1/crashed, 100"})
  void aMigrationThatGotPartWayStartsAgain(String frozen, int percent) throws Exception {
    thaw(frozen, FileTime.fromMillis(0));
    String password = expected.devices.get("laptop").password;
    Snapshot before = Snapshot.of(copy);
    unlock(vault("laptop"), password).close();
    Path index = ledger().resolveSibling("ledger.db");
    byte[] made = Files.readAllBytes(index);
    before.restoreTo(copy);
    thaw(frozen, FileTime.fromMillis(0));
    Files.write(index, Arrays.copyOf(made, made.length * percent / 100));

    try (Tree tree = unlock(vault("laptop"), password)) {
      assertSound(tree);
      assertThat(ledger()).hasSize(8);
    }
    assertKnowsItsOwnSegments(password);
  }

  @ParameterizedTest
  @CsvSource({"4", "16384"})
  void aLedgerOfAnySizeIsMigratedByAWriterAndLeftByAReader(int rows) throws Exception {
    thaw("1/sealed", FileTime.fromMillis(0));
    String password = expected.devices.get("laptop").password;
    try (var _ = SmallLimits.of(1 << 24, 20_000, rows)) {
      Snapshot before = Snapshot.of(ledger().getParent());
      try (Tree tree =
          new Tree(vault("laptop").unlock(new Password(password), true, reported::add))) {
        assertSound(tree);
      }
      assertThat(Snapshot.of(ledger().getParent())).isEqualTo(before);

      unlock(vault("laptop"), password).close();

      assertThat(ledger()).hasSize(8);
      assertKnowsItsOwnSegments(password);
    }
  }

  @ParameterizedTest
  @CsvSource({"1/sealed", "1/cryptomator", "1/crashed"})
  void aHistoryIsIndexedByTheFirstUnlockAndStaysTheSame(String frozen) throws Exception {
    thaw(frozen, FileTime.fromMillis(0));
    Device device = expected.devices.get("laptop");
    // The crashed one's list was made before the write that it crashed in.
    Map<String, List<String>> versions =
        vault("laptop").isUnsettled()
            ? Map.of("log", List.of(Tree.file("made durable\n".getBytes(UTF_8))))
            : device.versions;
    List<History.Version> unindexed;
    try (CryptoFileSystem fs =
        vault("laptop").unlock(new Password(device.password), true, _ -> {})) {
      unindexed = new History(fs).list("/").versions();
    }
    assertThat(historyIndexes()).isZero();

    unlock(vault("laptop"), device.password).close();

    assertThat(historyIndexes()).isOne();
    try (Tree tree = unlock(vault("laptop"), device.password)) {
      assertThat(new History(tree.fs()).list("/").versions()).isEqualTo(unindexed);
      assertThat(restoreEveryVersion(tree)).isEqualTo(versions);
    }
  }

  @Test
  void aDamagedLedgerIsMigratedAsFarAsItGoesAndTheRestRebuilt() throws Exception {
    thaw("1/sealed", FileTime.fromMillis(0));
    byte[] bytes = Files.readAllBytes(ledger());
    bytes[bytes.length - 1] ^= 1;
    Files.write(ledger(), bytes);
    Files.writeString(ledger().resolveSibling("where"), copy.resolve("vault").toString());

    try (Tree tree = unlock(vault("laptop"), expected.devices.get("laptop").password)) {
      assertThat(reported.removeFirst()).hasMessageContaining("has been rebuilt");
      assertSound(tree);
    }
  }

  @Test
  void aMigrationThatCannotBeSavedIsLeftToTheNextGroup() throws Exception {
    thaw("1/sealed", FileTime.fromMillis(0));
    Password password = new Password(expected.devices.get("laptop").password);
    try (CryptoFileSystem reader = vault("laptop").unlock(password, true, _ -> {});
        Descriptor folder = Descriptor.openDirectory(copy.resolve("vault"))) {
      Format keys = Parts.tree(reader).storage.format;
      try (Journal journal =
          new Journal(
              folder.place(), ledger().getParent(), true, keys.cryptor(), keys.notary(), _ -> {})) {
        Path obstacle = Files.createDirectory(ledger().resolveSibling("ledger.db"));
        journal.onArrival(_ -> {});
        journal.finishOpening();
        Files.delete(obstacle);

        journal.confirm(new Key("", "any.c9r"), null);
        assertThat(obstacle).as("each try syncs the vault, so no read makes one").doesNotExist();

        journal.cut().write();
        assertThat(ledger()).hasSize(8);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"1/sealed", "2/team"})
  void anExportedAuditVerifies(String frozen) throws Exception {
    Bundle.Findings findings =
        Bundle.parse(Files.readString(FROZEN.resolve(frozen).resolve("export.json"))).verify();

    assertThat(findings.faults()).isEmpty();
    assertThat(findings.chains())
        .extracting(Bundle.Chain::deviceName)
        .contains("laptop", "desktop", "stolen");
  }

  /** No small vault holds them all. */
  @Test
  void constantsThatAreStoredKeepTheirOrderOrTheirNames() throws Exception {
    assertThat(Arrays.toString(Change.Action.values()))
        .startsWith("[CREATE, WRITE, TOUCH, DELETE, RENAME_FROM, RENAME_TO, ACCEPT, SETTLE");
    assertThat(
            Arrays.toString(Class.forName("coffer.core.crash.UndoSegment$Type").getEnumConstants()))
        .startsWith("[OPEN_END, BLOCK, EMPTIED, SETTLED, NEW_HEADERS");
    assertThat(History.Cause.values())
        .extracting(Enum::name)
        .contains("CHANGED", "REPLACED", "DELETED", "RESTORED");
    assertThat(Class.forName("coffer.core.history.Event$Form").getEnumConstants())
        .extracting(form -> ((Enum<?>) form).name())
        .contains("NONE", "COPY", "LINK", "BLOCKS");
  }

  /** Copies only names and bytes, which is all that git keeps. */
  private void thaw(String frozen, FileTime modified) throws IOException {
    Path from = FROZEN.resolve(frozen);
    try (Stream<Path> all = Files.walk(from)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        Path to = copy.resolve(from.relativize(file));
        Files.createDirectories(to.getParent());
        Files.setLastModifiedTime(Files.write(to, Files.readAllBytes(file)), modified);
      }
    }
    expected = GSON.fromJson(Files.readString(copy.resolve("expected.json")), Expected.class);
  }

  /** Which only its ledger tells it, once they are gone. */
  private void assertKnowsItsOwnSegments(String password) throws Exception {
    MoreFiles.deleteDirectoryContents(copy.resolve("vault/journal"));
    try (Tree tree = unlock(vault("laptop"), password)) {
      assertThat(Parts.journal(tree.fs()).hasLostSegments()).isTrue();
    }
  }

  private long fileId(Tree tree, String path) throws IOException {
    Path stored = copy.resolve("vault").resolve(Parts.entry(tree.find(path)).payload().path());
    return ByteBuffer.wrap(Files.readAllBytes(stored)).getLong(Geometry.FILE_ID);
  }

  private Path ledger() throws IOException {
    try (Stream<Path> files = Files.walk(copy.resolve("laptop"))) {
      return files.filter(file -> file.endsWith("ledger")).findAny().orElseThrow();
    }
  }

  private long historyIndexes() throws IOException {
    try (Stream<Path> all = Files.walk(copy.resolve("laptop"))) {
      return all.filter(file -> file.endsWith("history/index.db")).count();
    }
  }

  private Vault vault(String device) throws Exception {
    return Vault.at(copy.resolve("vault"), DeviceHome.under(copy.resolve(device)));
  }

  private Tree unlock(Vault vault, String password) throws Exception {
    return new Tree(vault.unlock(new Password(password), false, reported::add));
  }

  private void assertSound(Tree tree) throws IOException {
    assertThat(tree.describe()).isEqualTo(expected.files);
    assertThat(Checker.run(tree.fs(), false, _ -> {}).findings())
        .allMatch(finding -> finding.path().contains(" (conflict "))
        .noneMatch(finding -> finding.severity() == Health.Severity.DAMAGE);
    assertThat(reported).allMatch(report -> report.category() == DamageException.Category.CONFLICT);
  }

  private void assertAudit(Tree tree) throws Exception {
    Trail trail = new Auditor(tree.fs()).trail(true, _ -> {});
    assertThat(trail.faults()).isEmpty();
    assertThat(trail.segments()).anyMatch(Trail.Segment::checkpoint);
    try (Database database = new Database(trail, Database.MEMORY)) {
      for (var query : expected.audit.entrySet()) {
        List<JsonElement> rows = new ArrayList<>();
        database.query(
            query.getKey(),
            new Database.Sink() {
              @Override
              public void columns(List<String> names) {}

              @Override
              public boolean row(List<Object> values) {
                return rows.add(JsonParser.parseString(GSON.toJson(values)));
              }
            });
        // The first release listed a restore's drafts.
        assertThat(rows)
            .isEqualTo(
                query.getValue().stream()
                    .map(
                        row ->
                            row.replaceFirst(
                                "\"rename\"(.*),\"/\\.coffer-restore-[^\"]*\"",
                                "\"restore\"$1,null"))
                    .filter(row -> !row.contains("/.coffer-restore-"))
                    .map(JsonParser::parseString)
                    .toList());
      }
    }
  }

  private static Map<String, List<String>> restoreEveryVersion(Tree tree) throws IOException {
    History history = new History(tree.fs());
    Map<String, List<String>> found = new TreeMap<>();
    int count = 0;
    for (History.Version version : history.list("/").versions()) {
      String to = "restored " + count++;
      var wish = new History.Wish(version.path(), version.number(), null, to);
      assertThat(history.restore(wish, () -> {}).failures()).isEmpty();
      found
          .computeIfAbsent(version.path().substring(1), _ -> new ArrayList<>())
          .add(tree.describe(to));
    }
    return found;
  }
}
