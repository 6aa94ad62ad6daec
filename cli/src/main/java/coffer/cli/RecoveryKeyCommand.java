package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Board;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.RecoveryKey;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "recovery-key",
    description = {
      "Replace a sealed vault's recovery key, or show a Cryptomator vault's.",
      "A sealed vault's cannot be shown again. A Cryptomator vault's is its master key, which"
          + " cannot be replaced."
    },
    footer = "%nExample:%n  coffer recovery-key ~/Dropbox/vault --replace")
final class RecoveryKeyCommand extends VaultCommand {
  @Option(
      names = "--replace",
      description = "Make a new key. The old one opens nothing that is written afterwards.")
  private boolean replace;

  @Mixin private RecoveryKeyOutput output = new RecoveryKeyOutput();

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    Vault found = Vault.at(vault, home);
    output.check(vault, mounts);
    switch (found) {
      case SealedVault sealed -> replace(sealed, new LinkedVault(home, vault));
      case CryptomatorVault cryptomator -> show(cryptomator);
    }
    output.advise();
  }

  private void replace(SealedVault sealed, LinkedVault linked) throws VaultException {
    if (!replace) {
      throw Coffer.misuse(
          "No device keeps a sealed vault's recovery key, so it cannot be shown again. Add"
              + " --replace to make a new one.");
    }
    linked.fetchRoster();
    sealed.checkEnrolled();
    sealed.checkWriter();
    if (sealed.devices().roster().board() instanceof Board board
        && !board.isMetBy(Set.of(sealed.devices().self().orElse("")))) {
      output.leaveStandardOutputFree();
    }
    RosterNotes notes =
        RosterNotes.beforeNewKey(sealed.devices(), member -> member.role() == Member.Role.DEVICE);
    try (Password current = password.current()) {
      sealed.devices().replaceRecoveryKey(current, output::keep);
    } catch (VaultException e) {
      if (e.proposal().isPresent()) {
        output.advise();
        Coffer.say("The new key opens nothing until the board approves it. Keep the old one.");
      }
      throw e;
    }
    Coffer.say(
        "Replaced the recovery key. The old one still opens files that have not changed since, so"
            + " destroy it, but only once every device has synced.");
    var _ = linked.sendRoster();
    notes.sayLatecomers();
    WitnessOutput.requireTold(sealed);
  }

  private void show(CryptomatorVault cryptomator) throws VaultException {
    if (replace) {
      throw Coffer.misuse(
          "A Cryptomator vault's recovery key cannot be replaced. If it has leaked, copy the files"
              + " into a new vault with `coffer convert`.");
    }
    try (Password current = password.current();
        RecoveryKey key = cryptomator.recoveryKey(current)) {
      output.keep(key);
    }
  }
}
