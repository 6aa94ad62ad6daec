package coffer.cli;

import coffer.mount.Text;
import coffer.posix.CoreDumps;
import coffer.posix.Exit;
import coffer.sgx.EnclaveException;
import coffer.sync.remote.RemoteName;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code coffer} command. */
@Command(
    name = "coffer",
    description = "An encrypted folder for cloud storage.",
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    sortOptions = false,
    abbreviateSynopsis = true,
    versionProvider = Coffer.Version.class,
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:done",
      "1:other failure",
      "2:usage",
      "3:wrong password or recovery key",
      "4:this device is not enrolled, or may only read",
      "5:damage or tampering found",
      "6:busy",
      "7:waits for others to vote"
    })
public final class Coffer implements Callable<Integer> {
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"coffer " + Coffer.class.getPackage().getImplementationVersion()};
    }
  }

  /** Set once the command has started a vault process. */
  static boolean leavesChild;

  /** A connection string can be typed in the wrong place, and messages quote what is wrong. */
  private static List<String> mayBeRemotes = List.of();

  private Coffer() {}

  public static void main(String[] arguments) {
    int status;
    try {
      String[] given = Arguments.exact(arguments);
      boolean fromFstab = FstabLine.matches(given) && !Commands.BY_NAME.containsKey(given[0]);
      status = execute(fromFstab ? FstabLine.toCommand(given) : given);
    } catch (VaultException | IOException | RuntimeException | Error e) {
      status = report(e);
    }
    if (leavesChild) {
      Exit.atOnce(status);
    }
    System.exit(status);
  }

  @Override
  public Integer call() {
    commandLine().usage(System.out);
    return ExitCode.DONE;
  }

  /** Messages for people go to standard error; standard output is for results. */
  static void say(String message) {
    String clean = message;
    for (String remote : mayBeRemotes) {
      clean = new RemoteName(remote).redact(clean);
    }
    System.err.println(Text.printable(clean));
  }

  static VaultException misuse(String message) {
    return new VaultException(VaultException.Reason.USAGE, message);
  }

  /** Reading every command's annotations would take longer than running most of them. */
  static int execute(String... arguments) {
    Class<?> named = arguments.length == 0 ? null : Commands.BY_NAME.get(arguments[0]);
    if (named != null
        && named != DoctorCommand.class) { // That one has to run without our libraries.
      CoreDumps.forbid();
    }
    if (named == SyncCommand.class || named == CloneCommand.class) {
      mayBeRemotes = Stream.of(arguments).filter(word -> word.matches("(?s).*,.*=.*")).toList();
    }
    return (named == null ? commandLine() : commandLine(List.of(named))).execute(arguments);
  }

  static CommandLine commandLine() {
    CommandLine coffer =
        commandLine(Commands.BY_NAME.values()).addSubcommand(new CommandLine.HelpCommand());
    var sections = coffer.getHelpSectionMap();
    sections.remove(UsageMessageSpec.SECTION_KEY_COMMAND_LIST_HEADING);
    sections.put(UsageMessageSpec.SECTION_KEY_COMMAND_LIST, Commands::listByTask);
    return coffer;
  }

  private static CommandLine commandLine(Collection<Class<?>> commands) {
    CommandLine coffer = new CommandLine(new Coffer());
    commands.forEach(coffer::addSubcommand);
    return coffer
        .setExpandAtFiles(false)
        .setAllowSubcommandsAsOptionParameters(true) // A build's folder may be called "export".
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(Path.class, Arguments::path)
        .setParameterExceptionHandler((e, _) -> reportUsage(e))
        .setExecutionExceptionHandler(
            (e, _, parsed) -> {
              int status = report(e);
              Hints.ofMountPointAsVault(parsed).ifPresent(Coffer::say);
              return status;
            });
  }

  private static int reportUsage(ParameterException e) {
    say("coffer: " + e.getMessage());
    Hints.ofOtherWord(e)
        .ifPresentOrElse(
            Coffer::say, () -> UnmatchedArgumentException.printSuggestions(e, System.err));
    say("See `" + e.getCommandLine().getCommandSpec().qualifiedName() + " --help`.");
    return ExitCode.USAGE;
  }

  private static int report(Throwable failure) {
    switch (failure) {
      case VaultException e -> {
        e.proposal().ifPresent(System.out::println);
        say((e.proposal().isPresent() ? "" : "coffer: ") + e.getMessage());
        return ExitCode.of(e.reason());
      }
      case StandardOutput.Closed _ -> {}
      case EnclaveException e when e.status() == EnclaveException.Status.ENCLAVE_LOST ->
          say("coffer: SGX lost the keys, as it does when the computer sleeps. Run this again.");
      case LinkageError e ->
          say("coffer: A part of Coffer is missing (" + e.getMessage() + "). Run `coffer doctor`.");
      default ->
          say(
              "coffer: Internal error ("
                  + failure.getClass().getName()
                  + "). Run `coffer doctor`, and report this as a bug.");
    }
    return ExitCode.FAILED;
  }
}
