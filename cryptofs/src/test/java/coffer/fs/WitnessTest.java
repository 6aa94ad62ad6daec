package coffer.fs;

import static coffer.fs.Computer.PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.audit.Auditor;
import coffer.audit.Bundle;
import coffer.fs.Alert.Kind;
import coffer.fs.WitnessState.State;
import coffer.sgx.Protection;
import coffer.sgx.Request;
import coffer.vault.Decisions;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException.Reason;
import coffer.vault.Witness;
import coffer.witness.Wire;
import coffer.witness.server.Limits;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each row of the table in docs/witness.md, by default and then for a strict vault. */
@Tag("slow")
class WitnessTest extends WithAWitness {
  private static final Duration LONG = Duration.ofMinutes(16);

  @Test
  void withheldChangesAreAWarningAndThenAnAlertUntilTheyArrive() throws Exception {
    setWitness(false);
    assertThat(state(desktop).state()).isEqualTo(State.PARTIAL);
    write(laptop, "plans");

    assertThat(state(desktop).alerts())
        .singleElement()
        .matches(alert -> alert.kind() == Kind.BEHIND)
        .matches(alert -> alert.problem().matches("changes of laptop.* since 20.*yet to bring.*"));
    witness.pass(LONG);
    assertThat(desktop.unlock().check()).containsExactly("withheld /");
    assertThat(mayWrite(desktop)).isTrue();
    desktop.close();
    desktop.take(laptop);
    assertThat(state(desktop).state()).isEqualTo(State.UNREAD);
    assertThat(state(desktop.unlock()).state()).isEqualTo(State.CURRENT);

    // A device that stays a step ahead is not one long delay, and it posts without locking.
    laptop.unlock();
    for (String file : new String[] {"one", "two"}) {
      desktop.take(laptop);
      assertThat(alerts(desktop)).isEmpty();
      witness.pass(LONG);
      laptop.tree.write(file, BYTES);
      laptop.tree.fs().flush();
      await(() -> !alerts(desktop).isEmpty());
      assertThat(alerts(desktop)).containsExactly(Kind.BEHIND);
    }
    assertThat(state(desktop).alerts().getFirst().problem()).contains("still unlocked there");
  }

  @Test
  void aStrictVaultOpensOnlyWithEveryRecordAndServesNoOlderVersion() throws Exception {
    write(desktop, "secret");
    setWitness(true);
    laptop.unlock().tree.overwrite("secret", Tree.random(7));
    laptop.close();

    assertRefused(Reason.DAMAGED, "changes of laptop", desktop::unlock);
    Map<String, ByteBuffer> recordsOnly = new TreeMap<>(laptop.snapshot().files());
    recordsOnly.putAll(desktop.snapshot().files());
    desktop.restore(new Snapshot(recordsOnly));
    desktop.unlock();
    assertThatThrownBy(() -> desktop.tree.read("secret")).isInstanceOf(DamageException.class);
    desktop.take(laptop);
    assertThat(desktop.tree.read("secret")).hasSize(7);

    // The laptop is lost with its last work, which one device gives up for all.
    desktop.close();
    Computer spare = copyOf(desktop, "spare");
    spare.locked().recover(desktop.recoveryKey(), "spare", Protection.SOFTWARE, PASSWORD);
    desktop.take(spare);
    laptop.take(spare);
    write(laptop, "lost");
    assertRefused(Reason.DAMAGED, "changes of laptop", spare::unlock);
    accept(desktop);
    desktop.close();
    spare.take(desktop);
    assertThat(state(spare.unlock()).state()).isEqualTo(State.CURRENT);
  }

  @Test
  void aNewDeviceThatNamesTheWitnessSeesThatItIsShownThePast() throws Exception {
    Computer recovered = copyOf(desktop, "recovered");
    Computer asking = copyOf(desktop, "asking");
    Witness.Address at = witness.address();
    assertRefused(
        Reason.FAILED,
        "does not know this vault",
        () ->
            recovered
                .locked()
                .recover(desktop.recoveryKey(), "", Protection.SOFTWARE, PASSWORD, at));
    assertThat(recovered.locked().devices().self()).isEmpty();
    Request request = asking.locked().devices().request("asking", Protection.SOFTWARE, PASSWORD);
    asking.locked().devices().expectWitness(at);
    desktop.locked().devices().approve(request, PASSWORD);
    asking.take(desktop);
    setWitness(false);
    write(desktop, "newer");

    assertThat(alerts(asking.unlock())).containsExactly(Kind.BEHIND, Kind.BEHIND);
    desktop.revoke(laptop);
    recovered.locked().recover(desktop.recoveryKey(), "new", Protection.SOFTWARE, PASSWORD, at);
    assertThat(alerts(recovered.unlock())).contains(Kind.AWAITING_REVOCATION, Kind.BEHIND);
    assertThat(mayWrite(recovered)).isFalse();
  }

  @Test
  void aWithheldRevocationStopsWritingAlsoIfAnUnknownDeviceMadeItAndAThiefTurnsTheWitnessOff()
      throws Exception {
    setWitness(false);
    desktop.unlock().tree.write("before", BYTES);
    Computer rescuer = copyOf(desktop, "rescuer");
    rescuer.locked().recover(desktop.recoveryKey(), "rescuer", Protection.SOFTWARE, PASSWORD);
    assertThat(alerts(desktop)).containsExactly(Kind.BEHIND);
    assertThat(mayWrite(desktop)).isTrue();

    rescuer.revoke(laptop);
    witness.pass(Duration.ofMinutes(1));
    await(() -> !mayWrite(desktop));
    assertThatThrownBy(() -> desktop.tree.overwrite("before", BYTES))
        .hasMessageContaining("Read-only");
    laptop.locked().witness().turnOff(PASSWORD);
    desktop.take(laptop);
    assertThat(alerts(desktop.unlock())).containsExactly(Kind.AWAITING_REVOCATION);
    assertThat(mayWrite(desktop)).isFalse();
    assertThat(desktop.tree.read("before")).isEqualTo(BYTES);

    desktop.take(rescuer);
    desktop.awaitRoster();
    desktop.tree.write("after", BYTES);
    assertThat(state(desktop).state()).isEqualTo(State.CURRENT);
  }

  @Test
  void aThiefThatRevokesItsRevokerHidesNothingAndStopsTheWritingOnlyOnce() throws Exception {
    Computer stolen = copyOf(desktop, "stolen");
    stolen.locked().recover(desktop.recoveryKey(), "stolen", Protection.SOFTWARE, PASSWORD);
    Computer third = copyOf(stolen, "third");
    third.locked().recover(desktop.recoveryKey(), "third", Protection.SOFTWARE, PASSWORD);
    desktop.take(third);
    setWitness(false);
    stolen.take(desktop);
    laptop.revoke(stolen);
    stolen.revoke(laptop);

    desktop.take(stolen); // The provider sides with the thief.
    assertThat(state(desktop.unlock()).alerts())
        .singleElement()
        .matches(alert -> alert.kind() == Kind.AWAITING_REVOCATION)
        .matches(alert -> alert.problem().matches(".*as laptop .* shut out itself.*"));
    assertThat(mayWrite(desktop)).isFalse();
    desktop.close();
    Decisions board = stolen.locked().decisions();
    board.setBoard(board.policy(List.of("stolen"), 1, List.of()), PASSWORD);
    desktop.take(stolen); // Nor does a board of its own help it.
    assertThat(alerts(desktop.unlock())).containsExactly(Kind.AWAITING_REVOCATION);
    assertThat(mayWrite(desktop)).isFalse();

    third.take(laptop); // Here it withholds the thief's.
    assertThat(alerts(third.unlock())).containsExactly(Kind.AWAITING_REVOCATION);
    accept(third);
    third.close();
    stolen.revoke(desktop);
    assertThat(alerts(third.unlock())).isEmpty();
    assertThat(mayWrite(third)).isTrue();
  }

  @Test
  void aDeviceDoesNotLeaveAWitnessThatIsFlooded() throws Exception {
    setWitness(true);
    desktop.unlock().close();
    laptop.locked().witness().turnOff(PASSWORD);
    desktop.take(laptop);

    witness.start("first", new Limits(Limits.VAULTS, Wire.MAX_MEMBERS, Limits.RATE, 0, null));
    assertThat(alerts(desktop)).contains(Kind.NO_WITNESS);
    witness.start("first");
    assertThat(desktop.locked().witness().state(true)).isEmpty();
  }

  @Test
  void aWithheldRevocationStopsAStrictVaultsWritingAndItsUnlocking() throws Exception {
    Computer stolen = copyOf(desktop, "stolen");
    stolen.locked().recover(desktop.recoveryKey(), "stolen", Protection.SOFTWARE, PASSWORD);
    desktop.take(stolen);
    setWitness(true);
    assertThat(mayWrite(desktop.unlock())).isTrue();

    laptop.revoke(stolen);
    assertThat(alerts(desktop)).containsExactly(Kind.AWAITING_REVOCATION);
    assertThat(mayWrite(desktop)).isFalse();
    assertRefused(Reason.DAMAGED, "a revocation has been missing", desktop::unlock);
    desktop.take(laptop);
    assertThat(mayWrite(desktop.unlock())).isTrue();
  }

  @Test
  void whatARevocationKeepsOfItsMembersWorkIsAwaitedAndNothingLater() throws Exception {
    Computer third = copyOf(desktop, "third");
    third.locked().recover(desktop.recoveryKey(), "third", Protection.SOFTWARE, PASSWORD);
    desktop.take(third);
    setWitness(false);
    write(laptop, "kept");
    desktop.take(laptop); // It revokes without having read that.
    write(laptop, "too late");
    desktop.revoke(laptop);
    takeRoster(third, desktop);

    assertThat(state(third.unlock()).alerts())
        .singleElement()
        .matches(alert -> alert.problem().startsWith("changes of laptop"));
    third.close();
    third.take(desktop);
    assertThat(state(third.unlock()).state()).isEqualTo(State.CURRENT);
  }

  @Test
  void aDeviceThatWasGivenAnotherWitnessThanItsVaultsSaysSoAndIsAsStrict() throws Exception {
    setWitness(true);
    Witness.Address right = witness.address();
    Computer asking = copyOf(desktop, "asking");
    Request request = asking.locked().devices().request("asking", Protection.SOFTWARE, PASSWORD);
    desktop.locked().devices().approve(request, PASSWORD);
    asking.take(desktop);
    witness.start("mistaken");
    asking.locked().devices().expectWitness(witness.address());

    assertRefused(Reason.DAMAGED, "the vault names another", asking::unlock);
    witness.start("first");
    asking.locked().witness().set(right, true, null, PASSWORD);
    assertThat(alerts(asking.unlock())).isEmpty();
  }

  @Test
  void evenReadingMakesUpForAReportThatHasFailed() throws Exception {
    setWitness(false);
    witness.stop();
    write(desktop, "offline");
    witness.start("first");
    assertThat(alerts(laptop.unlock())).isEmpty();

    desktop.locked().unlock(PASSWORD, true, _ -> {}).close();

    assertThat(state(desktop).untold()).isFalse();
    assertThat(alerts(laptop)).containsExactly(Kind.BEHIND);
  }

  @Test
  void aDamagedMemoryIsAnAlertAndANewerOneIsLeftAlone() throws Exception {
    setWitness(false);
    String id = desktop.locked().devices().roster().vaultId();
    Path memory = desktop.home.resolve("data/vaults/" + id + "/witness/memory.json");
    String whole = Files.readString(memory);

    String newer = whole.replace("\"version\":1", "\"version\":2");
    Files.writeString(memory, newer);
    assertRefused(Reason.FAILED, "Upgrade Coffer", desktop::unlock);
    assertThat(state(desktop).state()).isEqualTo(State.UNASKED);
    assertThat(memory).hasContent(newer);

    Files.writeString(memory, whole.replace("counter", "cuonter"));
    assertThat(alerts(desktop.unlock())).containsExactly(Kind.CLONED);
    accept(desktop);
    assertThat(alerts(desktop)).isEmpty();
  }

  @Test
  void devicesThatAreKeptApartAndAHomeInTwoPlacesAreAlerts() throws Exception {
    setWitness(false);
    write(laptop, "left");
    write(desktop, "right");
    assertThat(alerts(laptop)).containsExactly(Kind.BEHIND);
    witness.pass(LONG);
    laptop.unlock().close();
    assertThat(alerts(desktop)).containsExactly(Kind.FORKED);
    assertThat(mayWrite(desktop.unlock())).isTrue();
    desktop.locked().witness().set(witness.address(), true, null, PASSWORD);
    await(() -> !mayWrite(desktop));
    assertRefused(Reason.DAMAGED, "different histories", desktop::unlock);
    desktop.locked().witness().set(witness.address(), false, null, PASSWORD);
    desktop.take(laptop);
    laptop.take(desktop);
    assertThat(alerts(desktop)).isEmpty();

    Computer clone = copyOf(laptop, "clone");
    Snapshot.of(laptop.home).restoreTo(Files.createDirectories(clone.home));
    clone.locked().adoptCopy();
    laptop.unlock().close();
    laptop.unlock().close();
    assertThat(alerts(laptop)).isEmpty();
    assertThat(alerts(clone.unlock())).containsExactly(Kind.CLONED);
    clone.close();
    assertThat(alerts(laptop)).containsExactly(Kind.CLONED);

    setWitness(true);
    assertRefused(Reason.DAMAGED, "another copy of its home", laptop::unlock);
    accept(laptop);
    assertThat(alerts(laptop.unlock())).isEmpty();
  }

  @Test
  void withoutTheWitnessAllWorksUnlessTheVaultIsStrict() throws Exception {
    setWitness(false);
    witness.stop();
    write(desktop, "offline");
    assertThat(state(desktop))
        .matches(state -> state.state() == State.UNREACHABLE && state.unreachableSince() != null)
        .matches(state -> state.untold() && state.alerts().isEmpty());

    witness.start("first");
    setWitness(true);
    desktop.unlock().tree.write("online", BYTES);
    assertThat(state(desktop).untold()).isFalse();
    witness.stop();
    witness.pass(Duration.ofSeconds(56));
    assertThat(mayWrite(desktop)).isFalse();
    assertRefused(Reason.FAILED, "cannot be reached", laptop::unlock);
    witness.start("first");
    witness.pass(Duration.ofSeconds(16));
    await(() -> mayWrite(desktop));

    // Locking while it is away loses nothing, and the way out needs no witness.
    desktop.tree.write("last", BYTES);
    witness.stop();
    witness.pass(Duration.ofSeconds(56));
    desktop.close();
    desktop.locked().witness().turnOff(PASSWORD);
    assertThat(desktop.unlock().check()).isEmpty();
    laptop.pull(desktop);
    assertThat(laptop.unlock().tree.read("last")).isEqualTo(BYTES);
    assertThat(laptop.tree.fs().witness()).isEmpty();
    assertThat(laptop.check()).isEmpty();
  }

  @Test
  void aStrictVaultStopsAlsoIfItsWitnessAnswersButTakesNoHead() throws Exception {
    setWitness(true);
    witness.start("first", new Limits(1, /* members= */ 1, Limits.RATE, Limits.VAULT_RATE, null));
    laptop.unlock();
    await(() -> alerts(laptop).contains(Kind.NO_WITNESS));

    witness.pass(Duration.ofSeconds(56));
    await(() -> state(laptop).answered() != null && !mayWrite(laptop));
    assertRefused(Reason.FAILED, "the vault is strict", laptop::unlock);

    witness.start("first");
    assertThat(mayWrite(laptop.unlock())).isTrue();
  }

  @Test
  void aDeviceBelievesNoHeadThatTheWitnessHasMadeUp() throws Exception {
    setWitness(false);
    laptop.unlock().close();
    witness.makeUpHeads();

    // It misses the real ones, but waits for no revocation and suspects no clone.
    assertThat(alerts(desktop.unlock())).containsExactly(Kind.WITNESS_WENT_BACK);
    assertThat(mayWrite(desktop)).isTrue();
  }

  @Test
  void aWitnessThatGoesBackOrHasAnotherKeyIsAnAlert() throws Exception {
    setWitness(false);
    laptop.unlock().close();
    Map<String, String> backup = witness.backUp();
    write(laptop, "hidden");
    assertThat(alerts(desktop)).containsExactly(Kind.BEHIND);

    witness.restore(backup);
    assertThat(alerts(desktop)).containsExactly(Kind.BEHIND, Kind.WITNESS_WENT_BACK);
    desktop.take(laptop);
    setWitness(true);
    assertRefused(Reason.DAMAGED, "gone back", desktop::unlock);
    accept(desktop);
    assertThat(alerts(desktop)).isEmpty();

    witness.start("impostor");
    assertThat(alerts(desktop)).containsExactly(Kind.OTHER_WITNESS);
    assertThat(mayWrite(desktop)).isFalse();
    assertRefused(Reason.DAMAGED, "another key", desktop::unlock);
    setWitness(false);
    witness.start("first");
    assertThat(alerts(desktop.unlock())).containsExactly(Kind.OTHER_WITNESS);
    assertThat(mayWrite(desktop)).isTrue();
  }

  @Test
  void theStricterOfTwoSettingsWinsAndABundleIsHeldAgainstTheWitness() throws Exception {
    setWitness(false);
    desktop.locked().witness().set(witness.address(), true, null, PASSWORD);
    laptop.locked().witness().turnOff(PASSWORD);
    laptop.take(desktop);
    desktop.take(laptop);
    assertThat(state(laptop).strict()).isTrue();

    laptop.unlock().tree.write("audited", BYTES);
    Bundle bundle = new Auditor(laptop.tree.fs()).bundle();
    String token = laptop.locked().witness().readToken().orElseThrow();
    DeviceHome outsider = DeviceHome.under(folder.resolve("auditor"));
    Witness.Address at = witness.address();
    assertThat(bundle.holdAgainst(at, token, outsider).faults()).isEmpty();
    assertRefused(Reason.USAGE, "token", () -> bundle.holdAgainst(at, null, outsider));
    assertThat(bundle.holdAgainst(at, "0".repeat(64), outsider).faults()).hasSize(1);
    laptop.tree.write("later", BYTES);
    laptop.close();
    assertThat(bundle.holdAgainst(at, null, DeviceHome.under(desktop.home)).faults())
        .singleElement()
        .asString()
        .startsWith("it lacks changes of laptop");
    assertThat(witness.backUp().toString())
        .doesNotContain("laptop", "audited", bundle.vaultId(), token);
  }
}
