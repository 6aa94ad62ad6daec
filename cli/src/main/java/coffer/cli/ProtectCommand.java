package coffer.cli;

import coffer.mount.MountStatus;
import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "protect",
    description = {
      "Move this device's keys to another protection.",
      "They get a new device secret. No file of the vault changes, and it may stay unlocked,"
          + " but the new protection is used only from the next unlock."
    },
    footer = "%nExample:%n  coffer protect ~/Dropbox/vault --protection tpm")
final class ProtectCommand extends VaultCommand {
  @Mixin private ProtectionOption protection = new ProtectionOption();

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    if (!(Vault.at(vault, home) instanceof SealedVault sealed)) {
      throw Coffer.misuse(
          "A Cryptomator vault opens with its password alone. `coffer convert` copies it into a"
              + " sealed one, which can be bound to this device.");
    }
    sealed.checkEnrolled();
    protection.check(Mode.SEALED);
    Protection from = sealed.protection().orElseThrow();
    Protection to = protection.chosen();
    boolean mayGainLimit = from == Protection.TPM && to == from && !sealed.limitsGuesses();
    if (!protection.isGiven() && to.compareTo(from) >= 0 && !mayGainLimit) {
      Coffer.say("This device has " + from + " protection, and nothing better works here.");
      sayWhatGuardsTheKeysNow(mounts, from);
      return;
    }
    sealed.checkMayProtect(to);
    try (Password current = password.current()) {
      sealed.protect(to, current);
    }
    Coffer.say(
        from == to
            ? "Gave this device a new secret, with " + to + " protection as before."
            : "Moved this device from " + from + " to " + to + " protection.");
    GuessLimit.say(sealed);
    sayWhatGuardsTheKeysNow(mounts, to);
    if (from == Protection.SOFTWARE && to.compareTo(from) < 0) {
      Coffer.say(
          "An older backup of "
              + home.data()
              + " still opens the vault with the password. Delete"
              + " such backups, or run `coffer recover` and revoke this device's earlier entry.");
    }
    if (to.compareTo(Protection.SOFTWARE) < 0) {
      Coffer.say(
          "Keep the recovery key at hand: a new mainboard or a firmware reset loses this secret.");
    }
  }

  private void sayWhatGuardsTheKeysNow(Mounts mounts, Protection next) throws VaultException {
    Optional<MountStatus> status = mounts.status(vault);
    if (status.isPresent() && status.get().protection() != next) {
      Protection now = status.get().protection();
      Coffer.say(
          "The vault is unlocked, and its keys stay under "
              + (now == null ? "their earlier" : now)
              + " protection until you lock it. The next unlock will use "
              + next
              + ".");
    }
  }
}
