package coffer.cli;

import coffer.attest.Policy;
import coffer.attest.Refusal;
import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.vault.Attestations;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "attest",
    description = {
      "Propose what a new device has to prove of its hardware.",
      "The options add to the policy that is in force. Without any, this prints it."
    },
    footer = "%nExample:%n  coffer board attest ~/Dropbox/vault --tpm-root maker.pem")
final class BoardAttestCommand extends VaultCommand {
  @Mixin private AttestationOptions added = new AttestationOptions();

  @Option(
      names = "--retire",
      paramLabel = "VALUE",
      description = "Take out a value that the policy shows, such as an old enclave's measurement.")
  private List<String> retired = new ArrayList<>();

  @Option(names = "--clear", description = "Start from no policy. Alone, it requires nothing more.")
  private boolean clear;

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    SealedVault sealed = DeviceCommand.sealed(vault, home);
    LinkedVault linked = new LinkedVault(home, vault);
    linked.fetchRoster();
    Attestations attestations = sealed.devices().attestations();
    if (!clear && retired.isEmpty() && added.addedTo(Policy.NONE).isEmpty()) {
      List<Policy> inForce = attestations.policies();
      for (Policy policy : inForce.isEmpty() ? List.of(Policy.NONE) : inForce) {
        describe(policy).forEach(System.out::println);
      }
      return;
    }
    sealed.decisions().checkMayPropose();
    Policy next = changed(clear ? List.of() : attestations.policies());
    if (attestations.isInForce(next)) {
      Coffer.say("That is the policy already, so nothing was proposed.");
      return;
    }
    Coffer.say("The proposed policy:");
    describe(next).forEach(line -> Coffer.say("  " + line));
    try (Password current = password.current()) {
      attestations.propose(next, current);
    }
    Coffer.say("That has passed, and is in force on each device once it has synced.");
    var _ = linked.sendRoster();
    WitnessOutput.requireTold(sealed);
  }

  private Policy changed(List<Policy> inForce) throws VaultException {
    if (inForce.size() > 1) {
      throw Coffer.misuse("Several policies were set at once. Give a whole new one, with --clear.");
    }
    Policy next = inForce.isEmpty() ? Policy.NONE : inForce.getFirst();
    try {
      for (String value : retired) {
        next = next.without(value);
      }
    } catch (Refusal e) {
      throw Coffer.misuse("--retire: " + e.getMessage());
    }
    next = AttestationOptions.checked(added.addedTo(next));
    if (next.isEmpty() && !clear) {
      throw Coffer.misuse(
          "That would let any device in without proof. Permit something in its place, or give"
              + " --clear alone.");
    }
    return next;
  }

  static List<String> describe(Policy policy) {
    List<String> lines = new ArrayList<>();
    lines.add(
        policy.isEmpty()
            ? "A new device has to prove nothing."
            : "A new device has to prove that it has " + policy.hardware() + ", by");
    policy.describe().forEach(term -> lines.add("  " + term));
    return lines;
  }
}
