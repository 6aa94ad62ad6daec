package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.RecoveryKey;
import coffer.sgx.Roster;
import coffer.vault.DeviceHome;
import coffer.vault.Devices;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.Witness;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "recover",
    description = {
      "Get into a vault with its recovery key.",
      "For a new computer or a forgotten password. A sealed vault enrols this device under the"
          + " password given; a Cryptomator vault takes that password for all devices."
    },
    footer = "%nExample:%n  coffer recover ~/Dropbox/vault")
final class RecoverCommand extends VaultCommand {
  @Option(
      names = "--recovery-key-file",
      paramLabel = "FILE",
      description = "Read the words from FILE instead of asking.")
  private @Nullable Path keyFile;

  @Mixin private ProtectionOption protection = new ProtectionOption();

  @Mixin private NameOption name = new NameOption();

  @Mixin private WitnessOption witness = new WitnessOption();

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    password.checkBeside(keyFile);
    Vault found = Vault.at(vault, home);
    protection.check(found.mode());
    name.check(found.mode());
    LinkedVault linked = new LinkedVault(home, vault);
    if (found instanceof SealedVault sealed) {
      linked.fetchRoster();
      enrol(sealed, mounts);
      var _ = linked.sendRoster();
      WitnessOutput.sayAfterRecovery(sealed);
    } else {
      if (witness.isGiven()) {
        throw Coffer.misuse("A Cryptomator vault has no witness. Leave out --witness.");
      }
      try (RecoveryKey key = readKey(keyFile, 48)) {
        found.checkRecoveryKey(key);
        try (Password next = password.chosen()) {
          found.recover(key, protection.chosen(), next);
        }
      }
      Coffer.say("Reset the password, for every device.");
      linked.sendAll();
    }
    Coffer.say("Open the vault with `coffer mount` and the new password.");
    PasswdCommand.nameOlderKeyFiles(found);
    SyncWarnings.give(home, keyFile);
  }

  private void enrol(SealedVault sealed, Mounts mounts) throws VaultException {
    Devices devices = sealed.devices();
    Roster roster = devices.roster();
    Optional<Member> earlier = devices.self().flatMap(roster::member).filter(Member::isActive);
    Witness.Address named = witness.find().orElse(null);
    boolean neededWitness = WithoutKeys.needsWitness(sealed);
    RosterNotes.sayNewestChange(roster);
    try (RecoveryKey key = readKey(keyFile, 24)) {
      sealed.checkRecoveryKey(key);
      try (Password next = password.chosen()) {
        String called =
            earlier.filter(_ -> !name.isGiven()).map(Member::name).orElse(name.chosen());
        sealed.recover(key, called, protection.chosen(), next, named);
        Coffer.say("Enrolled this device, with " + protection.chosen() + " protection.");
        GuessLimit.say(sealed);
        if (neededWitness && !WithoutKeys.needsWitness(sealed)) {
          Coffer.say(
              "This device no longer needs the witness to unlock. `coffer witness require` brings"
                  + " that back.");
        }
        if (roster.board() != null) {
          Coffer.say(
              "Every member is told that the recovery key has been used. This entry is not on the"
                  + " board until `coffer board set` puts it there.");
        }
        if (earlier.isPresent()) {
          offerToRevoke(earlier.get(), devices, next, mounts.mountPointOf(vault).isPresent());
        } else {
          Coffer.say("If a computer was lost, find it in `coffer device list` and revoke it.");
        }
      }
    }
  }

  /** An unlocked vault still goes by the earlier entry, and would stop writing. */
  private static void offerToRevoke(
      Member earlier, Devices devices, Password next, boolean unlocked) throws VaultException {
    Coffer.say(
        "This computer was a member already, as "
            + earlier.label()
            + ". That entry is still active, and a backup of your home folder may open it with the"
            + " old password.");
    if (!unlocked && Terminal.isAttended() && devices.roster().board() == null) {
      RosterNotes notes =
          RosterNotes.beforeNewKey(devices, other -> !other.id().equals(earlier.id()));
      if (Terminal.confirm("Revoke the earlier entry? [y/N] ", "`coffer device revoke`")) {
        devices.revoke(earlier, next);
        Coffer.say("Revoked " + earlier.label() + ".");
        notes.sayLatecomers();
        return;
      }
    }
    Coffer.say(
        "To end that, %srun `coffer device revoke VAULT %s`."
            .formatted(unlocked ? "lock the vault and " : "", earlier.shortId()));
  }

  static RecoveryKey readKey(@Nullable Path keyFile, int words) throws VaultException {
    SecretText text =
        keyFile != null
            ? SecretText.fromFile(keyFile)
            : Terminal.askWords(
                "The " + words + " words (an empty line ends them): ",
                words,
                "--recovery-key-file");
    return text.toRecoveryKey();
  }
}
