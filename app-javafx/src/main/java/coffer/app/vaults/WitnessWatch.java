package coffer.app.vaults;

import coffer.app.core.Poll;
import coffer.app.core.Services;
import coffer.app.core.Worker;
import coffer.fs.WitnessState;
import coffer.mount.MountStatus;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Follows how a vault stands with its witness. While it is unlocked, its process knows best. */
final class WitnessWatch {
  private record Look(Optional<WitnessState> state, boolean required) {
    static final Look NONE = new Look(Optional.empty(), false);
  }

  private final VaultModel vault;
  private final Services services;
  private final Poll<Look> reading;
  private final Poll<Look> asking;
  private Look look = Look.NONE;

  WitnessWatch(VaultModel vault, Services services, Runnable changed) {
    this.vault = vault;
    this.services = services;
    // If the vault cannot be read, its state says why.
    reading =
        new Poll<>(
            services.worker(),
            Duration.ofSeconds(3),
            20,
            () -> question(false),
            seen -> {
              look = seen;
              changed.run();
            },
            _ -> {});
    asking =
        new Poll<>(
            services.worker(),
            Duration.ofMinutes(5),
            1,
            () -> question(true),
            _ -> reading.now(),
            _ -> {});
  }

  void tick() {
    reading.tick();
    if (look.state.isPresent() && vault.status().isEmpty()) {
      asking.tick();
    }
  }

  void now() {
    reading.now();
    if (look.state.isPresent()) {
      asking.now();
    }
  }

  Optional<WitnessState> state() {
    return vault.status().isPresent() ? vault.status().map(MountStatus::witness) : look.state;
  }

  boolean isRequired() {
    return look.required;
  }

  /** An unlocked vault's alerts are among those of its status. Working offline is no concern. */
  List<Concern> concerns() {
    List<Concern> all = new ArrayList<>();
    if (state().orElse(null) instanceof WitnessState state) {
      if (vault.status().isEmpty()) {
        state.alerts().forEach(alert -> all.add(new Concern.Alerted(alert)));
      }
      if (state.untold() && state.unreachableSince() == null) {
        all.add(new Concern.WitnessUntold(Optional.ofNullable(state.problem())));
      }
    }
    return all;
  }

  private Worker.Work<Look> question(boolean ask) {
    Path path = vault.path();
    boolean isSealed = vault.kind.get().isSealed();
    boolean isBackup = vault.kind.get().secondCopy();
    return () -> {
      if (!isSealed || !(Vault.at(path, services.home()) instanceof SealedVault sealed)) {
        return Look.NONE;
      }
      // A backup is meant to be behind.
      return new Look(
          sealed.witness().state(ask).filter(state -> state.strict() || !isBackup),
          sealed.witness().isRequired());
    };
  }
}
