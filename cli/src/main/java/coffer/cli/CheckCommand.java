package coffer.cli;

import coffer.fs.Alert;
import coffer.fs.Health;
import coffer.fs.Health.Severity;
import coffer.fs.WitnessState;
import coffer.mount.Mounts;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "check",
    description = {
      "Authenticate every name and block of a vault, and list any damage.",
      "Asks for the password only if the vault is locked."
    },
    footer = "%nExample:%n  coffer check ~/Dropbox/vault")
final class CheckCommand extends VaultCommand {
  @Option(
      names = "--repair",
      description =
          "Salvage what is readable, attach orphaned folders under lost+found, and quarantine the"
              + " rest. Deletes nothing. Let the vault finish syncing first.")
  private boolean repair;

  @Option(names = "--json", description = "Print the counts and the findings as one object.")
  private boolean json;

  @Override
  boolean changesFiles() {
    return repair;
  }

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    Health health;
    try (ProgressBar bar = new ProgressBar("Checking")) {
      health = mounts.examine(vault, repair, password::current, bar);
    }
    if (json) {
      Json.print(health);
    } else {
      health.findings().forEach(CheckCommand::print);
    }
    Coffer.say(
        "Checked %s (%s) and %s."
            .formatted(
                Text.count(health.files(), "file"),
                Text.size(health.bytes()),
                Text.count(health.folders(), "folder")));
    conclude(health);
  }

  private void conclude(Health health) throws VaultException {
    long damage = health.count(Severity.DAMAGE);
    long unchecked = health.count(Severity.UNCHECKED);
    long plain = health.count(Severity.WARNING);
    String exposed = PlainFileWarnings.summary(plain) + ". See above for what to move.";
    if (plain > 0 && damage + unchecked > 0) {
      Coffer.say("WARNING: " + exposed);
    }
    for (Health.Item item : health.findings()) {
      if (item.alert().filter(alert -> alert.kind() == Alert.Kind.REVOKED).isPresent()) {
        throw new VaultException(
            Reason.NOT_ENROLLED,
            "This device has been revoked, so it cannot check what was written since. Check the"
                + " vault on another.");
      }
    }
    if (damage > 0) {
      throw new VaultException(
          Reason.DAMAGED, "Found " + Text.count(damage, "problem") + advice(health, damage));
    }
    if (health.witness() instanceof WitnessState state
        && state.strict()
        && state.unreachableSince() != null) {
      throw new VaultException(
          "Found no damage, but could not check that nothing is missing. See above.");
    }
    if (unchecked > 0) {
      throw new VaultException(
          "Found no damage, but could not check "
              + Text.count(unchecked, "item")
              + ". Mend the cause (for a permission, chmod u+rX in the mount), and check again.");
    }
    Coffer.say(plain > 0 ? "WARNING: The vault is whole, but " + exposed : "Found no damage.");
    long delays = health.count(Severity.DELAY);
    if (delays > 0) {
      Coffer.say("But " + Text.count(delays, "change") + " cannot be confirmed yet. See above.");
    } else if (health.witness() instanceof WitnessState state) {
      Coffer.say(
          state.state() == WitnessState.State.CURRENT
              ? "By the witness, this computer has everything, as of " + state.answered() + "."
              : "By the witness, " + WitnessOutput.describe(state) + ".");
    }
  }

  private String advice(Health health, long damage) {
    if (health.findings().stream()
        .allMatch(item -> item.severity() != Severity.DAMAGE || item.advice() != null)) {
      return ". No repair mends that. See above for the way out.";
    }
    if (!repair) {
      return ". Let the vault finish syncing. If they stay, restore the stored files from a backup"
          + " or your provider's version history"
          + (health.fixable() > 0 ? ", or else run this with --repair." : ".");
    }
    return health.repaired() == damage
        ? ", now repaired. Nothing was deleted; /lost+found in the vault has an account."
        : ", and repaired " + health.repaired() + ". See above for the rest.";
  }

  private static void print(Health.Item item) {
    System.out.println(Text.printable(item.path() + ": " + item.problem()));
    if (item.severity() == Severity.DAMAGE
        && item.alert().filter(alert -> alert.kind().isOfWitness()).isEmpty()) {
      line("stored as", item.storedPath());
    }
    if (item.advice() != null) {
      line("way out", item.advice());
    } else if (item.outcome() != null) {
      line(item.repaired() ? "repaired" : "not repaired", item.outcome());
    } else if (item.fix() != null) {
      line("--repair will", item.fix());
    }
  }

  private static void line(String label, String value) {
    System.out.printf("  %-14s %s%n", label, Text.printable(value));
  }
}
