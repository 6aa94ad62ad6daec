package coffer.cli;

import coffer.fs.Alert;
import coffer.fs.WitnessState;
import coffer.mount.Text;
import coffer.mount.Witnesses;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "show",
    description = "Ask a vault's witness, and show what it has of each device. Needs no password.",
    footer = "%nExample:%n  coffer witness show ~/Dropbox/vault")
final class WitnessShowCommand implements Callable<Integer> {
  /** The JSON output, which programs depend on: add to it, and change nothing. */
  private record Report(String vault, boolean required, @Nullable WitnessState witness) {}

  @Parameters(index = "0", paramLabel = "VAULT", description = "The vault's encrypted folder.")
  private Path vault = Path.of("");

  @Option(names = "--json", description = "Print one object.")
  private boolean json;

  @Option(names = "--token", description = "Print only the token that lets an auditor read heads.")
  private boolean token;

  @Override
  public Integer call() throws VaultException {
    if (json && token) {
      throw Coffer.misuse("Give either --json or --token.");
    }
    DeviceHome home = DeviceHome.fromEnvironment();
    SealedVault sealed = WitnessCommand.sealed(vault, home);
    sealed.checkEnrolled(true);
    Optional<WitnessState> state = new Witnesses(home).ask(sealed);
    WitnessOutput.warnIfStillNeeded(sealed);
    if (token) {
      var _ = state.orElseThrow(WitnessCommand::noWitness);
      System.out.println(
          sealed
              .witness()
              .readToken()
              .orElseThrow(() -> new VaultException("Unlock the vault once, and try again.")));
    } else if (json) {
      Json.print(
          new Report(sealed.path().toString(), sealed.witness().isRequired(), state.orElse(null)));
    } else {
      state.ifPresentOrElse(
          WitnessShowCommand::print, () -> System.out.println("This vault has no witness."));
    }
    return ExitCode.DONE;
  }

  private static void print(WitnessState state) {
    line("witness", WitnessOutput.name(state));
    line("key", state.key());
    line("state", WitnessOutput.describe(state));
    for (WitnessState.Device device : state.devices()) {
      line(device.self() ? "this device" : "device", WitnessOutput.label(device));
      line(
          "",
          device.reader()
              ? "only reads, and so has nothing to report"
              : device.lastHeard() == null
                  ? "has told the witness nothing"
                  : "last heard at "
                      + device.lastHeard()
                      + (device.unlocked() ? ", unlocked" : ""));
      if (device.needsWitness()) {
        String last = device.lastUnlock() == null ? "" : "; last did at " + device.lastUnlock();
        String wrong = "; " + Text.count(device.wrongPasswords(), "wrong password") + " since";
        line("", "needs the witness to unlock" + last + (device.wrongPasswords() > 0 ? wrong : ""));
      }
    }
    for (Alert alert : state.alerts()) {
      line(alert.kind().isDelay() ? "warning" : "alert", alert.problem());
      line("", alert.advice());
    }
  }

  private static void line(String label, String value) {
    System.out.printf("%-12s %s%n", label, Text.printable(value));
  }
}
