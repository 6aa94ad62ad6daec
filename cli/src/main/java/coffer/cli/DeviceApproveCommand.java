package coffer.cli;

import coffer.attest.Policy;
import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.sgx.Request;
import coffer.vault.DeviceHome;
import coffer.vault.Devices;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "approve",
    description = {
      "On an enrolled device: let a new one in.",
      "It can then read everything. Asks for the password even if the vault is unlocked."
    },
    footer = "%nExample:%n  coffer device approve ~/Dropbox/vault K3QF-7ZPA-M2XD-R6TW-C4HN")
final class DeviceApproveCommand extends VaultCommand {
  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "CODE",
      description =
          "The code on the new device's own screen. Without it, you are asked to compare.")
  private @Nullable String code;

  @Option(
      names = "--role",
      paramLabel = "ROLE",
      description = "writer (the default), or reader, which takes a vault with a board.")
  private DeviceRoleCommand.Role role = DeviceRoleCommand.Role.WRITER;

  @Mixin private AttestationOptions required = new AttestationOptions();

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    Policy policy = AttestationOptions.checked(required.addedTo(Policy.NONE));
    SealedVault sealed = DeviceCommand.sealed(vault, home);
    LinkedVault linked = new LinkedVault(home, vault);
    linked.fetchRoster();
    sealed.checkEnrolled();
    sealed.checkWriter();
    if (role == DeviceRoleCommand.Role.READER) {
      sealed.decisions().checkMayPropose();
    }
    Devices devices = sealed.devices();
    Request request = code != null ? devices.requestWithCode(code) : compared(devices);
    EvidenceNotes.require(devices, request, policy, linked);
    try (Password current = password.current()) {
      if (role == DeviceRoleCommand.Role.READER) {
        sealed.decisions().enrol(request, /* reader= */ true, current);
      } else {
        devices.approve(request, current);
      }
    }
    Coffer.say("Approved " + request.name() + ", with the code " + request.code() + ".");
    Coffer.say(
        (linked.sendRoster() ? "It now" : "Once the vault has synced, it")
            + " opens there with that device's own password.");
    WitnessOutput.requireTold(sealed);
  }

  private static Request compared(Devices devices) throws VaultException {
    List<Request> waiting = devices.requests();
    if (waiting.isEmpty()) {
      throw devices.noRequest();
    }
    for (Request request : waiting) {
      Coffer.say(request.code() + "  asks to join as " + request.name());
    }
    String instead = "the code that the new device shows, as the last argument";
    if (waiting.size() > 1) {
      throw Coffer.misuse(
          "Several requests are waiting, and any may be a stranger's. Give " + instead + ".");
    }
    if (!Terminal.confirm("Does the new device show exactly this code? [y/N] ", instead)) {
      throw new VaultException(
          "Nothing was approved. If the codes differ, the request is not your device's: run"
              + " `coffer device request` there again, and let the vault sync.");
    }
    return waiting.getFirst();
  }
}
