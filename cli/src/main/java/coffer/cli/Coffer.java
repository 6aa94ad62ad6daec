package coffer.cli;

import coffer.mount.Text;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.TypeConversionException;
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
      "4:this device is not enrolled",
      "5:damage or tampering found",
      "6:busy"
    },
    subcommands = {
      CreateCommand.class,
      MountCommand.class,
      UnmountCommand.class,
      StatusCommand.class,
      PasswdCommand.class,
      RecoverCommand.class,
      RecoveryKeyCommand.class,
      DeviceCommand.class,
      CheckCommand.class,
      LocateCommand.class,
      ConvertCommand.class,
      DoctorCommand.class,
      CommandLine.HelpCommand.class
    })
public final class Coffer implements Callable<Integer> {
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"coffer " + Coffer.class.getPackage().getImplementationVersion()};
    }
  }

  private Coffer() {}

  public static void main(String[] arguments) {
    int status;
    try {
      status = commandLine().execute(arguments);
    } catch (RuntimeException | Error e) {
      status = report(e);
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
    System.err.println(Text.printable(message));
  }

  static CommandLine commandLine() {
    return new CommandLine(new Coffer())
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(Path.class, Coffer::path)
        .setParameterExceptionHandler((e, _) -> reportUsage(e))
        .setExecutionExceptionHandler((e, _, _) -> report(e));
  }

  private static Path path(String text) {
    if (text.isEmpty()) { // Usually a script's unset variable, and never meant as "here".
      throw new TypeConversionException("the path is empty");
    }
    if (text.indexOf('\uFFFD') >= 0) { // The JVM has already lost the bytes.
      throw new TypeConversionException("the path is not valid UTF-8; rename it or link to it");
    }
    return Path.of(text);
  }

  private static int reportUsage(ParameterException e) {
    say("coffer: " + e.getMessage());
    UnmatchedArgumentException.printSuggestions(e, System.err);
    say("See `" + e.getCommandLine().getCommandSpec().qualifiedName() + " --help`.");
    return ExitCode.USAGE;
  }

  private static int report(Throwable failure) {
    switch (failure) {
      case VaultException e -> {
        say("coffer: " + e.getMessage());
        return ExitCode.of(e.reason());
      }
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
