package coffer.cli;

import coffer.fs.WitnessState;
import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import coffer.vault.Witness;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "set",
    description = "Give a vault a witness, for all its devices. Prints the key that it pins.",
    footer = "%nExample:%n  coffer witness set ~/Dropbox/vault https://witness.example.org")
final class WitnessSetCommand extends VaultCommand {
  @Parameters(index = "1", paramLabel = "URL", description = "The witness's address.")
  private String url = "";

  @Option(
      names = "--key",
      paramLabel = "KEY",
      description = "The key that it has to have, as `coffer witness serve` prints it.")
  private @Nullable String key;

  @Option(
      names = "--strict",
      description = "Open the vault only while the witness answers, and nothing is missing.")
  private boolean turnStrict;

  @Option(names = "--no-strict", description = "End that. With neither, the vault stays as it is.")
  private boolean turnLenient;

  @Option(
      names = "--invite-file",
      paramLabel = "FILE",
      description = "Read an invitation from FILE, for a witness that asks for one.")
  private @Nullable Path inviteFile;

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    SealedVault sealed = WitnessCommand.sealed(vault, home);
    LinkedVault linked = new LinkedVault(home, vault);
    linked.fetchRoster();
    sealed.checkEnrolled();
    if (turnStrict && turnLenient) {
      throw Coffer.misuse("Give --strict or --no-strict, but not both.");
    }
    String invite = inviteFile == null ? null : invitation(inviteFile);
    Witness.Address at = Witness.Address.find(url, key);
    Optional<WitnessState> before = sealed.witness().state(true);
    boolean wasStrict = before.filter(WitnessState::strict).isPresent();
    boolean strict = turnStrict || (wasStrict && !turnLenient);
    Optional<WitnessState> replaced = before.filter(was -> !was.key().equals(at.key()));
    if (key == null && replaced.filter(was -> was.url().equals(at.url())).isPresent()) {
      throw new VaultException(
          Reason.DAMAGED,
          "What answers there has another key than this vault's witness. Ask whoever runs it, and"
              + " give the new one with --key.");
    }
    try (Password current = password.current()) {
      sealed.witness().set(at, strict, invite, current);
    }
    Coffer.say("The vault's witness is " + at.url() + ", with this key:");
    System.out.println(at.key());
    if (key == null && (before.isEmpty() || replaced.isPresent())) {
      Coffer.say("Compare that with what the witness has printed.");
    }
    if (strict) {
      Coffer.say("The vault is strict: no device opens it offline, or before sync has finished.");
      sealed.witness().state(false).ifPresent(WitnessOutput::warnOfSilent);
    } else if (wasStrict) {
      Coffer.say("The vault is no longer strict.");
    }
    if (at.isExposed()) {
      Coffer.say("Warning: without https, others on the network can read this vault's heads.");
    }
    if (before.isEmpty() && sealed.devices().roster().hasReaders()) {
      Coffer.say(
          "Make key files anew: an earlier one can be shown the vault as it was without a"
              + " witness.");
    }
    replaced.ifPresent(WitnessOutput::warnOfLocksLeft);
    Coffer.say(
        (linked.sendRoster() ? "Other devices" : "Once the vault has synced, other devices")
            + " use it too. So that a new one cannot be kept from it, give `coffer recover` or"
            + " `coffer device request` --witness.");
    WitnessOutput.requireTold(sealed);
  }

  private static String invitation(Path file) throws VaultException {
    return Lines.of(file).stream()
        .findFirst()
        .orElseThrow(
            () -> Coffer.misuse(file + " holds no invitation. Put one on its first line."));
  }
}
