package coffer.cli;

import picocli.CommandLine.Command;

@Command(
    name = "board",
    description = "For a team: let changes of members and settings take several approvals.",
    subcommands = {
      BoardSetCommand.class,
      BoardShowCommand.class,
      BoardVoteCommand.class,
      BoardAttestCommand.class,
      BoardConfirmCommand.class,
      BoardFollowCommand.class
    })
final class BoardCommand {
  private BoardCommand() {}
}
