package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "require",
    description = {
      "Make this device need the witness to unlock.",
      "The witness then throttles wrong passwords, and revoking the device ends its unlocking."
          + " It no longer unlocks offline."
    },
    footer = "%nExample:%n  coffer witness require ~/Dropbox/vault")
final class WitnessRequireCommand extends VaultCommand {
  @Option(names = "--off", description = "Make it unlock without the witness again.")
  private boolean off;

  @Option(names = "--yes", description = "Do not ask first.")
  private boolean yes;

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    SealedVault sealed = WitnessCommand.sealed(vault, home);
    LinkedVault linked = new LinkedVault(home, vault);
    linked.fetchRoster();
    sealed.checkEnrolled();
    if (sealed.witness().isRequired() != off) {
      Coffer.say(
          off
              ? "This device does not need the witness."
              : "This device needs the witness already.");
    } else if (off) {
      try (Password current = password.current()) {
        sealed.witness().stopRequiring(current);
      }
      Coffer.say("This device unlocks without the witness again.");
    } else {
      var _ = sealed.witness().state(false).orElseThrow(WitnessCommand::noWitness);
      mounts.requireLocked(sealed.path());
      require(sealed, linked);
    }
  }

  private void require(SealedVault sealed, LinkedVault linked) throws VaultException {
    Coffer.say(
        "This device will no longer unlock offline, or while the witness is down. If the witness is"
            + " lost, only the recovery key or another device lets it in again: make sure that you"
            + " have one.");
    if (!yes && Terminal.isAttended() && !Terminal.confirm("Go on? [y/N] ", "--yes")) {
      throw new VaultException("Cancelled.");
    }
    try (Password current = password.current()) {
      sealed.witness().require(current);
    }
    if (sealed.devices().roster().board() != null) {
      Coffer.say(
          "This device now needs the witness to unlock. Under a board it keeps its keys, so an"
              + " earlier backup of your home folder still opens everything with the password."
              + " Delete those backups.");
      return;
    }
    Coffer.say(
        "This device now needs the witness to unlock. It has new keys, and its earlier entry is"
            + " revoked. An earlier backup of your home folder still opens, with the password, each"
            + " file that has not changed since.");
    var _ = linked.sendRoster();
    WitnessOutput.requireTold(sealed);
  }
}
