package coffer.cli;

import picocli.CommandLine.Command;

@Command(
    name = "witness",
    description = "Run a witness: a small server outside the provider.",
    subcommands = {WitnessServeCommand.class})
final class WitnessCommand {
  private WitnessCommand() {}
}
