package coffer.cli;

import coffer.fs.Alert;
import coffer.fs.WitnessState;
import coffer.sgx.Member;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** What commands say of a vault's witness. */
final class WitnessOutput {

  private WitnessOutput() {}

  static String name(WitnessState state) {
    return state.url() + (state.strict() ? ", strict" : "");
  }

  static String label(WitnessState.Device device) {
    return device.name() + " (" + device.id().substring(0, 8) + ")";
  }

  static String describe(WitnessState state) {
    String asOf = ", as of " + state.answered();
    String standing =
        switch (state.state()) {
          case CURRENT -> "up to date: this computer has the record of every change" + asOf;
          case UNREAD -> "the newest records have arrived" + asOf + "; unlocking reads them";
          case PARTIAL ->
              "nothing is known to be missing%s; the witness has not heard from %s"
                  .formatted(asOf, silent(state));
          case BEHIND -> "this computer is behind";
          case ALERT -> "there is an alert";
          case UNREACHABLE -> "anything could be missing";
          case UNASKED -> "not asked yet; the next unlock does that";
        };
    if (state.unreachableSince() != null) {
      standing += "; since " + state.unreachableSince() + " the witness " + state.problem();
    }
    return standing
        + (state.untold()
            ? "; it has not been told all that was done here, which unlocking tries again"
            : "");
  }

  /** After a change of members, which stands. A strict vault's command fails all the same. */
  static void requireTold(SealedVault vault) throws VaultException {
    conclude(
        vault.witness().state(false),
        "that change, so the provider could keep it from other devices unseen, and a revoked device"
            + " that needs the witness can still unlock");
    for (Member revoked : vault.witness().stillUnlocking()) {
      Coffer.say(
          "Warning: with its password, %s can still unlock the copy that it holds. The witness ends that once enough of the board have unlocked the vault since its revocation."
              .formatted(revoked.label()));
    }
  }

  /** The same after locking, or changing files. */
  static void requireToldOfChanges(Path vault, DeviceHome home) throws VaultException {
    Optional<WitnessState> state;
    try {
      state =
          Vault.at(vault, home) instanceof SealedVault sealed
              ? sealed.witness().state(false)
              : Optional.empty();
    } catch (VaultException _) {
      return; // It has been moved or damaged, which a status says.
    }
    conclude(state, "the last changes to " + vault + ", which are saved");
  }

  /** Nothing here fails, since the recovery key needs no witness. */
  static void sayAfterRecovery(SealedVault vault) throws VaultException {
    if (vault.witness().state(false).orElse(null) instanceof WitnessState state) {
      Coffer.say("The witness at " + state.url() + ": " + describe(state) + ".");
      warnOfAlerts(state);
    }
  }

  /** Afterwards, that device's reports no longer count. */
  static void warnBeforeRevoking(WitnessState state) {
    warnOfAlerts(state);
    if (state.alerts().stream().anyMatch(one -> one.kind() == Alert.Kind.AWAITING_REVOCATION)) {
      Coffer.say(
          "If that is the device's own `coffer witness require`, it goes on unlocking with its"
              + " password until that arrives.");
    }
  }

  private static void warnOfAlerts(WitnessState state) {
    state.alerts().forEach(one -> Coffer.say("Warning: " + one.problem() + ". " + one.advice()));
  }

  static void warnIfStillNeeded(Vault vault) {
    try {
      if (vault instanceof SealedVault sealed
          && sealed.witness().stillNeeded().orElse(null) instanceof String url) {
        Coffer.say(
            "Warning: this device still needs the witness at %s to unlock, which the vault no longer uses. End that with `coffer witness require --off`."
                .formatted(url));
      }
    } catch (VaultException _) {
      // Unlocking says what is wrong with its keys.
    }
  }

  static void warnOfSilent(WitnessState state) {
    if (!silent(state).isEmpty()) {
      Coffer.say(
          "Warning: the witness has not heard from %s, whose changes can be withheld unseen until it does. Sync and unlock there, with an up-to-date Coffer."
              .formatted(silent(state)));
    }
  }

  static void warnOfLocksLeft(WitnessState former) {
    String needing = labels(former, WitnessState.Device::needsWitness);
    if (!needing.isEmpty()) {
      Coffer.say(
          "Warning: %s will go on needing %s to unlock, and revoking will no longer end that. Run `coffer witness require --off` there."
              .formatted(needing, former.url()));
    }
  }

  static void warnOfLocksAtStake(WitnessState present) {
    String needing = labels(present, WitnessState.Device::needsWitness);
    if (!needing.isEmpty()) {
      Coffer.say(
          "  %s will go on needing the present witness to unlock, until `coffer witness require --off` there."
              .formatted(needing));
    }
  }

  private static void conclude(Optional<WitnessState> found, String what) throws VaultException {
    if (found.filter(WitnessState::untold).orElse(null) instanceof WitnessState state) {
      String message =
          "The witness has NOT been told of %s. %sUnlocking the vault here tries again."
              .formatted(what, state.problem() == null ? "" : "It " + state.problem() + ". ");
      if (state.strict()) {
        throw new VaultException(message);
      }
      Coffer.say("Warning: " + message);
    }
  }

  private static String silent(WitnessState state) {
    return labels(state, WitnessState.Device::isSilent);
  }

  private static String labels(WitnessState state, Predicate<WitnessState.Device> wanted) {
    return state.devices().stream()
        .filter(wanted)
        .map(WitnessOutput::label)
        .collect(Collectors.joining(", "));
  }
}
