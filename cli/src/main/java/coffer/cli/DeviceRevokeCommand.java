package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.Devices;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "revoke",
    description = {
      "Shut another device out of all that is written from now on.",
      "It can still read all names, and each file until that changes. Remove it from your cloud"
          + " account first."
    },
    footer = "%nExample:%n  coffer device revoke ~/Dropbox/vault old-laptop")
final class DeviceRevokeCommand extends VaultCommand {
  @Parameters(
      index = "1",
      paramLabel = "DEVICE",
      description = "Its name or id, as `coffer device list` shows them.")
  private String device = "";

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    SealedVault sealed = DeviceCommand.sealed(vault, home);
    Devices devices = sealed.devices();
    LinkedVault linked = new LinkedVault(home, vault);
    linked.fetchRoster();
    Member member = devices.revocable(device);
    RosterNotes notes = RosterNotes.beforeNewKey(devices, other -> !other.id().equals(member.id()));
    sealed.witness().state(true).ifPresent(WitnessOutput::warnBeforeRevoking);
    List<Member> staying;
    try (Password current = password.current()) {
      staying = devices.revoke(member, current);
    }
    Coffer.say("Revoked " + member.label() + ".");
    var _ = linked.sendRoster();
    Coffer.say(
        "It cannot read what is written from now on, here or on a device that has synced. It can"
            + " still read all names, and each file until that changes.");
    notes.sayLatecomers();
    for (Member other : staying) {
      Coffer.say("It added " + other.label() + ", which stays. Check that it is yours.");
    }
    Coffer.say("If the recovery key was ever on it, run `coffer recovery-key --replace` too.");
    WitnessOutput.requireTold(sealed);
  }
}
