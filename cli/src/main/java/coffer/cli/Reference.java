package coffer.cli;

import java.util.List;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** Prints the man page or a shell's completions, so that neither can drift from the command. */
final class Reference {
  private Reference() {}

  /** Takes {@code man}, {@code bash}, {@code zsh} or {@code fish}. */
  public static void main(String[] arguments) {
    CommandLine coffer = Coffer.commandLine();
    List<CommandSpec> commands =
        coffer.getSubcommands().values().stream().map(CommandLine::getCommandSpec).toList();
    System.out.print(
        switch (arguments[0]) {
          case "man" -> ManPage.of(coffer.getCommandSpec(), commands);
          case "bash" -> AutoComplete.bash("coffer", coffer);
          case "zsh" -> Completions.zsh(commands);
          case "fish" -> Completions.fish(commands);
          default -> throw new IllegalArgumentException(arguments[0]);
        });
  }
}
