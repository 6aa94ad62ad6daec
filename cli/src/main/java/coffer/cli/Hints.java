package coffer.cli;

import coffer.mount.Syncs;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** What to add to an error, when it comes of a usual mistake in the command line. */
final class Hints {
  private static final Map<String, String> OTHER_WORDS =
      Map.of("lock", "unmount", "unlock", "mount");

  private Hints() {}

  static Optional<String> ofOtherWord(ParameterException e) {
    return e instanceof UnmatchedArgumentException words && e.getCommandLine().getParent() == null
        ? words.getUnmatched().stream()
            .findFirst()
            .map(OTHER_WORDS::get)
            .map(command -> "Did you mean: coffer " + command + "?")
        : Optional.empty();
  }

  static Optional<String> ofMountPointAsVault(ParseResult parsed) {
    CommandLine command = parsed.asCommandLineList().getLast();
    if (Set.of("sync", "create", "clone").contains(command.getCommandName())) {
      return Optional.empty(); // The first takes either, and the others need a new folder.
    }
    for (PositionalParamSpec parameter : command.getParseResult().matchedPositionals()) {
      if (parameter.paramLabel().equals("VAULT") && parameter.getValue() instanceof Path given) {
        try {
          return Syncs.mountedAt(given)
              .filter(vault -> !vault.equals(SafeFiles.canonical(given)))
              .map(
                  vault ->
                      "%s is where %s is mounted. Give that as VAULT.".formatted(given, vault));
        } catch (VaultException _) {
          return Optional.empty(); // The error stands by itself.
        }
      }
    }
    return Optional.empty();
  }
}
