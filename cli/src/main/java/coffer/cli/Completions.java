package coffer.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Completions for the shells that picocli has no generator for. */
final class Completions {
  private Completions() {}

  static String zsh(List<CommandSpec> commands) {
    StringBuilder names = new StringBuilder();
    StringBuilder cases = new StringBuilder();
    for (CommandSpec command : commands) {
      names.append(" '%s:%s'".formatted(command.name(), summary(command)));
      cases.append("  %s) _arguments".formatted(command.name()));
      for (OptionSpec option : command.options()) {
        String action = option.type() == Path.class ? "_files" : "(" + choices(option) + ")";
        cases.append(
            takesValue(option)
                ? " '%s=[%s]:%s:%s'"
                    .formatted(option.longestName(), summary(option), option.paramLabel(), action)
                : " '%s[%s]'".formatted(option.longestName(), summary(option)));
      }
      cases.append(" '*:path:_files' ;;\n");
    }
    return """
    #compdef coffer
    if ((CURRENT == 2)); then
      local -a commands=(%s)
      _describe command commands
      return
    fi
    shift words
    ((CURRENT--))
    case $words[1] in
    %sesac
    """
        .formatted(names, cases);
  }

  static String fish(List<CommandSpec> commands) {
    StringBuilder script = new StringBuilder();
    for (CommandSpec command : commands) {
      script.append(
          "complete -c coffer -f -n __fish_use_subcommand -a %s -d '%s'\n"
              .formatted(command.name(), summary(command)));
      for (OptionSpec option : command.options()) {
        String value = option.type() == Path.class ? " -r" : " -x -a '" + choices(option) + "'";
        script.append(
            "complete -c coffer -n '__fish_seen_subcommand_from %s' -l %s%s -d '%s'\n"
                .formatted(
                    command.name(),
                    option.longestName().substring(2),
                    takesValue(option) ? value : "",
                    summary(option)));
      }
    }
    return script.toString();
  }

  private static boolean takesValue(OptionSpec option) {
    return option.arity().max() > 0;
  }

  private static String choices(OptionSpec option) {
    return String.join(" ", Objects.requireNonNullElse(option.completionCandidates(), List.of()));
  }

  private static String summary(CommandSpec command) {
    return summary(String.join(" ", command.usageMessage().description()));
  }

  private static String summary(OptionSpec option) {
    return summary(String.join(" ", option.description()));
  }

  /** The first sentence, without what either shell would take for its own syntax. */
  private static String summary(String description) {
    return description
        .replace("%n", " ")
        .strip()
        .replaceFirst("\\.( .*)?$", "")
        .replace('\'', '\u2019')
        .replaceAll("[\\[\\]`\\\\]", "");
  }
}
