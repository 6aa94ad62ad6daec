package coffer.cli;

import coffer.fs.WitnessState;
import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.util.Optional;
import picocli.CommandLine.Command;

@Command(
    name = "off",
    description = "Stop using a witness, on all devices. It need not answer.",
    footer = "%nExample:%n  coffer witness off ~/Dropbox/vault")
final class WitnessOffCommand extends VaultCommand {
  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    SealedVault sealed = WitnessCommand.sealed(vault, home);
    LinkedVault linked = new LinkedVault(home, vault);
    linked.fetchRoster();
    sealed.checkEnrolled();
    sealed.checkWriter();
    Optional<WitnessState> before = sealed.witness().state(true);
    if (before.isEmpty()) {
      Coffer.say("This vault has no witness.");
      return;
    }
    if (sealed.witness().isRequired()) {
      throw new VaultException(
          "This device needs the witness to unlock. End that first, with `coffer witness require"
              + " --off`; or if the witness is gone, with `coffer recover`.");
    }
    try (Password current = password.current()) {
      sealed.witness().turnOff(current);
    }
    Coffer.say(
        "The vault has no witness any more. "
            + (linked.sendRoster() ? "Other devices" : "Once it has synced, other devices")
            + " stop using it too.");
    WitnessOutput.warnOfLocksLeft(before.get());
  }
}
