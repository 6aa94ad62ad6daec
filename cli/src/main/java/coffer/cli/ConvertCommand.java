package coffer.cli;

import coffer.convert.Conversion;
import coffer.convert.Outcome;
import coffer.convert.Outcome.Kind;
import coffer.mount.Mounts;
import coffer.mount.Text;
import coffer.sgx.Password;
import coffer.sgx.RecoveryKey;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "convert",
    description = {
      "Copy a vault into a new one, sealed or Cryptomator.",
      "VAULT is only read. If the copy is interrupted, the same command goes on with it."
    },
    footer = "%nExample:%n  coffer convert ~/Dropbox/old ~/Dropbox/vault --mode sealed")
final class ConvertCommand extends VaultCommand {
  private static final String NEW_PASSWORD = "--new-password-file";

  @Parameters(index = "1", paramLabel = "NEW_VAULT", description = "A new or empty folder.")
  private Path newVault = Path.of("");

  @Option(
      names = "--mode",
      paramLabel = "MODE",
      converter = CreateOptions.ModeName.class,
      description = "sealed or cryptomator. The default is the one that VAULT does not have.")
  private @Nullable Mode mode;

  @Mixin private ProtectionOption protection = new ProtectionOption();

  @Option(
      names = NEW_PASSWORD,
      paramLabel = "FILE",
      description =
          "Read NEW_VAULT's password from FILE. Without this, it is asked for if VAULT's was, and"
              + " is otherwise the same.")
  private @Nullable Path newFile;

  @Mixin private RecoveryKeyOutput key = new RecoveryKeyOutput();

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    password.checkBeside(newFile);
    mounts.requireLocked(vault);
    mounts.requireLocked(newVault);
    try (Conversion conversion = Conversion.plan(vault, newVault, mode, home)) {
      if (!conversion.isResumed()) {
        checkOptions(conversion);
        CreateOptions.warnIfVanished(newVault, home);
      }
      Outcome outcome;
      try (Password next = unlock(conversion)) {
        if (conversion.isResumed()) {
          Coffer.say("Going on with the copy in " + conversion.newVault() + ".");
        } else {
          CreateOptions.dropOldLink(conversion.newVault(), home);
          create(conversion, next);
        }
        try (ProgressBar bar = new ProgressBar("Copying")) {
          outcome = conversion.run(next, bar);
        }
      }
      report(outcome, conversion.newVault());
    }
  }

  private void checkOptions(Conversion conversion) throws VaultException {
    protection.check(conversion.mode());
    key.checkOutside(vault);
    key.checkOutside(newVault);
    Path file = key.file();
    if (conversion.hasVoidKey()) {
      Coffer.say("An earlier run ended before it made the vault: its recovery key opens nothing.");
      if (file != null && Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
        removeIfVoid(file, conversion);
      }
    }
    key.checkNew();
  }

  private static void removeIfVoid(Path file, Conversion conversion) {
    try (RecoveryKey old =
        Files.size(file) > 0 ? SecretText.fromFile(file).toRecoveryKey() : null) {
      if (old == null || conversion.isVoid(old)) {
        Files.delete(file);
      }
    } catch (IOException | VaultException _) {
      // Not that key, so it stays and is refused.
    }
  }

  /** Unlocks the source, and returns the new vault's password. */
  private Password unlock(Conversion conversion) throws VaultException {
    try (Password current = password.current()) {
      conversion.unlock(current);
      if (newFile != null) {
        return SecretText.fromFile(newFile).toPassword();
      }
      if (password.isGiven()) {
        return new Password(current.chars());
      }
    }
    return conversion.isResumed()
        ? Terminal.askSecret("The new vault's password: ", NEW_PASSWORD).toPassword()
        : PasswordOptions.askNew(NEW_PASSWORD);
  }

  private void create(Conversion conversion, Password next) throws VaultException {
    conversion.create(protection.chosen(), next, key::keep);
    String same = newFile == null && password.isGiven() ? " It has the same password." : "";
    if (conversion.mode() == Mode.SEALED) {
      Coffer.say(
          "Created a sealed vault in %s, with %s protection.%s"
              .formatted(conversion.newVault(), protection.chosen(), same));
      Coffer.say("Without this computer, only the recovery key opens it.");
    } else {
      Coffer.say("Created a Cryptomator vault in " + conversion.newVault() + "." + same);
      Coffer.say("Its password alone opens it, on any computer, so it has to be a strong one.");
    }
    key.advise();
  }

  private void report(Outcome outcome, Path made) throws VaultException {
    CopyReport.print(outcome, made, "the new vault");
    long damaged = outcome.count(Kind.DAMAGED) + outcome.count(Kind.DISPUTED);
    if (damaged > 0) {
      throw new VaultException(
          Reason.DAMAGED,
          "Damage kept "
              + Text.count(damaged, "item")
              + " from being copied as written, so keep "
              + vault
              + ". Let it finish syncing or run `coffer check` on it, then run this again.");
    }
    if (!outcome.isComplete()) {
      throw new VaultException(
          "Could not read "
              + Text.count(outcome.count(Kind.UNREADABLE), "item")
              + ", so keep "
              + vault
              + ". Mend the cause (for a permission, mount it and chmod u+rX), then run this"
              + " again.");
    }
    boolean lacks = outcome.count(Kind.EXTENDED_LOST) > 0;
    Coffer.say(
        vault
            + " is unchanged"
            + (lacks ? ", and alone has the attributes named above" : "")
            + ". Delete it when you no longer need it.");
  }
}
