package coffer.mount;

import coffer.fs.Alert;
import coffer.fs.Health;
import coffer.fs.WitnessState;
import coffer.sgx.internal.Messages;
import coffer.sync.SyncStatus;
import coffer.sync.round.Round.Scope;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.Witness;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** How vaults stand with their witnesses, whether they are locked or not. */
public record Witnesses(DeviceHome home) {
  private static final Duration LATE = Duration.ofMinutes(15);
  private static final Duration JUST_NOW = Duration.ofMinutes(1);

  /** Calls the witness. Empty if the vault has none, or this device is not in the vault. */
  public Optional<WitnessState> ask(Vault vault) throws VaultException {
    return ask(vault, /* patiently= */ false);
  }

  private Optional<WitnessState> ask(Vault vault, boolean patiently) throws VaultException {
    Optional<WitnessState> keyless =
        vault instanceof SealedVault sealed ? sealed.witness().state(true) : Optional.empty();
    // Its process reads the same answer, and knows more of the journal.
    return keyless.isEmpty()
        ? keyless
        : ControlClient.of(home, vault.path()).witness(patiently).or(() -> keyless);
  }

  /** Holds a vault that is unlocked already to what unlocking it would. */
  void requireInStep(Vault vault) throws VaultException {
    if (vault instanceof SealedVault sealed
        && sealed.witness().isStrict()
        && ask(vault, /* patiently= */ true).orElse(null) instanceof WitnessState state) {
      Witness.requireInStep(vault.path(), state);
    }
  }

  /** A strict vault that is behind would not mount, and a linked one syncs only once it has. */
  void catchUp(Vault vault) throws VaultException {
    Syncs syncs = new Syncs(home, vault.path());
    if (vault instanceof SealedVault sealed
        && syncs.link().isPresent()
        && sealed.witness().isStrict()
        && syncs.status().filter(now -> now.state() != SyncStatus.State.PAUSED).isPresent()
        && sealed.witness().state(true).filter(state -> !state.alerts().isEmpty()).isPresent()) {
      try {
        var _ = syncs.sync(Scope.ASKED, null, _ -> {});
      } catch (VaultException _) {
        // Unlocking says what is still missing.
      }
    }
  }

  /** A check does not put down to slow sync what has outlasted any. */
  Health judge(Vault vault, Health health) throws VaultException {
    if (!(health.witness() instanceof WitnessState state)) {
      return health;
    }
    boolean synced = hasJustSynced(vault, state);
    if (!state.strict() && !synced && state.behindSeconds() < LATE.toSeconds()) {
      return health;
    }
    return new Health(
        health.folders(),
        health.files(),
        health.bytes(),
        health.findings().stream().map(item -> harden(item, state.strict(), synced)).toList(),
        health.indexRebuilt(),
        state);
  }

  private static Health.Item harden(Health.Item item, boolean strict, boolean synced) {
    Alert.Kind kind = item.alert().map(Alert::kind).orElse(null);
    boolean behind = kind == Alert.Kind.BEHIND;
    return behind || (strict && kind == Alert.Kind.PENDING)
        ? new Health.Item(
            behind ? Alert.Kind.WITHHELD.toString() : item.kind(),
            Health.Severity.DAMAGE,
            item.path(),
            item.storedPath(),
            synced ? Messages.get("witness.despiteSync", item.problem()) : item.problem(),
            item.missing(),
            item.fix(),
            item.repaired(),
            item.outcome(),
            item.advice())
        : item;
  }

  /** Only a round that ended after the witness was told can have brought it. */
  private boolean hasJustSynced(Vault vault, WitnessState state) throws VaultException {
    return state.state() == WitnessState.State.BEHIND
        && new Syncs(home, vault.path())
            .status()
            .map(SyncStatus::lastSynced)
            .map(time -> Duration.between(Instant.parse(time), Instant.now()))
            .filter(ago -> ago.compareTo(JUST_NOW) < 0)
            .filter(ago -> ago.toSeconds() <= state.behindSeconds() + 1) // Both are rounded.
            .isPresent();
  }
}
