package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.Request;
import coffer.vault.Attestations;
import coffer.vault.DeviceHome;
import coffer.vault.Devices;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import coffer.vault.Witness;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "request",
    description = {
      "On a new device: ask to be enrolled, and print the code to compare.",
      "The password given becomes this device's. While it waits, this prints the same code again,"
          + " and answers challenges to its TPM."
    },
    footer = "%nExample:%n  coffer device request ~/Dropbox/vault")
final class DeviceRequestCommand extends VaultCommand {
  @Mixin private NameOption name = new NameOption();

  @Option(names = "--again", description = "Withdraw the waiting request, and make a new one.")
  private boolean again;

  @Mixin private ProtectionOption protection = new ProtectionOption();

  @Mixin private WitnessOption witness = new WitnessOption();
  @Mixin private EvidenceOptions evidence = new EvidenceOptions();

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    SealedVault sealed = DeviceCommand.sealed(vault, home);
    Devices devices = sealed.devices();
    LinkedVault linked = new LinkedVault(home, vault);
    linked.fetchRoster();
    devices.checkMayRequest();
    Optional<Witness.Address> named = witness.find();
    Optional<Request> pending = again ? Optional.empty() : devices.pending();
    Request request;
    if (pending.isPresent()) {
      request = pending.get();
      Coffer.say("This device has asked already, and keeps that password. To start over: --again.");
      evidence.recall(devices, request);
    } else {
      protection.check(Mode.SEALED);
      Protection chosen = protection.chosen();
      Attestations.Offer offer;
      try (Password next = password.chosen()) {
        offer = evidence.request(devices, name.chosen(), chosen, next);
      }
      request = offer.request();
      Coffer.say("Asked to join as " + request.name() + ", with " + chosen + " protection.");
      GuessLimit.say(sealed);
      offer.notes().forEach(Coffer::say);
    }
    if (named.isPresent()) {
      devices.expectWitness(named.get());
    }
    boolean approvable = evidence.complete(devices, request);
    boolean sent = linked.sendRoster();
    if (approvable) {
      Coffer.say(
          (sent ? "Run" : "Let the vault sync, and run")
              + " `coffer device approve` on an enrolled device.");
    }
    Coffer.say("Use the vault here only once that device has shown exactly this code:");
    System.out.println(request.code());
    SyncWarnings.give(home, null);
    evidence.awaitApproval(devices, request, linked);
  }
}
