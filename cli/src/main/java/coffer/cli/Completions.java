package coffer.cli;

import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine;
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
      for (OptionSpec option : options(command)) {
        String action = option.type() == Path.class ? "_files" : "(" + choices(option) + ")";
        cases.append(
            takesValue(option)
                ? " '%s=[%s]:%s:%s'"
                    .formatted(option.longestName(), summary(option), option.paramLabel(), action)
                : " '%s[%s]'".formatted(option.longestName(), summary(option)));
      }
      if (!command.subcommands().isEmpty()) {
        cases.append(" '1:action:(%s)'".formatted(actions(command)));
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
      if (!command.subcommands().isEmpty()) {
        script.append(
            ("complete -c coffer -f -n '__fish_seen_subcommand_from %s;"
                    + " and not __fish_seen_subcommand_from %s' -a '%2$s'\n")
                .formatted(command.name(), actions(command)));
      }
      for (OptionSpec option : options(command)) {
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

  private static String actions(CommandSpec command) {
    return String.join(" ", command.subcommands().keySet());
  }

  /** A command's own, and those of any below it. */
  private static Collection<OptionSpec> options(CommandSpec command) {
    Map<String, OptionSpec> all = new LinkedHashMap<>();
    Stream.concat(
            Stream.of(command),
            command.subcommands().values().stream().map(CommandLine::getCommandSpec))
        .flatMap(each -> each.options().stream())
        .forEach(option -> all.putIfAbsent(option.longestName(), option));
    return all.values();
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
