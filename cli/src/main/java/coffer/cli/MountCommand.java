package coffer.cli;

import coffer.fs.Alert;
import coffer.fs.SharedHistory;
import coffer.mount.MountOptions;
import coffer.mount.Mounts;
import coffer.mount.PasswordSource;
import coffer.mount.PastMounts;
import coffer.mount.Text;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.Enrolment;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

@Command(
    name = "mount",
    description = {
      "Unlock a vault and show its files in a folder.",
      "Returns once the folder is usable. The vault stays unlocked until `coffer unmount`."
    },
    footer = "%nExample:%n  coffer mount --create ~/Dropbox/vault ~/Vault")
final class MountCommand extends VaultCommand {
  static final class Span implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      if (text.matches("(\\d{1,5}h)?(\\d{1,6}m)?(\\d{1,8}s)?") && text.matches(".*[1-9].*")) {
        return Duration.parse("PT" + text.toUpperCase(Locale.ROOT));
      }
      throw new TypeConversionException("expected a time such as 90s, 15m or 1h30m");
    }
  }

  @Parameters(
      index = "1",
      paramLabel = "DIR",
      description = "An empty folder outside the synced one. It is made if it is missing.")
  private Path mountPoint = Path.of("");

  @Option(names = "--foreground", description = "Serve from this process, until it is locked.")
  private boolean foreground;

  @Option(names = "--read-only", description = "Write nothing in the vault.")
  private boolean readOnly;

  @Option(
      names = "--allow-other",
      description = "Let other users in, as far as each file's permissions allow.")
  private boolean allowOther;

  @Option(names = "--no-exec", description = "Let no program be run from the vault.")
  private boolean noExec;

  @Option(
      names = "--idle-lock",
      paramLabel = "TIME",
      converter = Span.class,
      description = "Lock after TIME without use, such as 15m, unless a program holds the vault.")
  private Duration idleLock = Duration.ZERO;

  @Option(
      names = "--snapshot",
      paramLabel = "NAME",
      description = "Show that snapshot, read-only. The vault may be mounted elsewhere too.")
  private @Nullable String snapshot;

  @Option(
      names = "--at",
      paramLabel = "TIME",
      converter = Times.class,
      description = "Likewise, as it was at a time such as '2026-03-01 14:30' or '2h ago'.")
  private @Nullable Long at;

  @Option(
      names = "--create",
      description = "First make the vault, if there is none. The next four options say how.")
  private boolean create;

  @Mixin private CreateOptions creation = new CreateOptions();

  @Mixin private KeyFileOption key = new KeyFileOption();

  @Override
  KeyFileOption keyFile() {
    return key;
  }

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    if (snapshot == null && at == null && resumes(mounts)) {
      return;
    }
    MountOptions options =
        new MountOptions(
            vault, mountPoint, readOnly || key.isGiven(), allowOther, idleLock, noExec);
    if (!create && creation.isAnyGiven()) {
      throw Coffer.misuse(
          "--mode, --protection, --name and --recovery-key-file are for a new vault. Add --create,"
              + " or leave them out.");
    }
    if (create && key.isGiven()) {
      throw Coffer.misuse("A key file opens only a vault that exists. Leave out --create.");
    }
    // Before the password is asked for, so that there is time to stop.
    new MountPointWarnings()
        .of(options.mountPoint())
        .ifPresent(problem -> Coffer.say("WARNING: " + problem + "."));
    if (snapshot != null || at != null) {
      mountPast(new PastMounts(home), options);
      return;
    }
    if (!create || Vault.exists(options.vault())) {
      if (creation.isAnyGiven()) {
        Coffer.say("The vault exists already, so it is opened as it is and no key is saved.");
      }
      Vault found = Vault.at(vault, home);
      if (WithoutKeys.enrolment(found).equals(Optional.of(Enrolment.WAITING))) {
        new LinkedVault(home, vault).fetchRoster();
      }
      sayAlerts(WithoutKeys.alerts(found));
      if (!key.isGiven()) { // A key file could never confirm them.
        WithoutKeys.boardNotices(found)
            .forEach(one -> Coffer.say("Warning: " + one.problem() + "."));
      }
      if (!options.readOnly() && found.isReader()) {
        Coffer.say("This device may only read the vault, so it opens read-only.");
      } else if (!readOnly && found.isSecondCopy()) {
        Coffer.say(
            "This is a copy of a vault that this device uses elsewhere, so it opens read-only."
                + " `coffer accept` makes it writable.");
      }
      // Beside the unlocking, which takes about as long.
      var plain = CompletableFuture.supplyAsync(() -> found.plainFiles(false).size());
      mount(mounts, options, password::current, plain::join);
      return;
    }
    mounts.check(options);
    creation.check(vault, home);
    creation.checkKeyFileOutside(mountPoint);
    CreateOptions.confirmIfVanished(vault, home);
    try (Password chosen = password.chosen()) {
      creation.create(vault, home, chosen);
      mount(mounts, options, () -> chosen, () -> 0);
    }
  }

  /** A mount that has lost its keys in sleep goes on, with the options that it has. */
  private boolean resumes(Mounts mounts) throws VaultException {
    if (mounts.waitingAt(vault, mountPoint).filter(it -> it.readOnly() || !readOnly).isEmpty()) {
      return false;
    }
    mounts.resume(vault, password::current);
    Coffer.say("Unlocked again at " + mountPoint + ", as it was before.");
    return true;
  }

  private void mountPast(PastMounts mounts, MountOptions options) throws VaultException {
    if (create || (snapshot != null && at != null)) {
      throw Coffer.misuse("Give only one of --snapshot, --at and --create.");
    }
    SharedHistory.Moment moment = new SharedHistory.Moment(snapshot, at);
    String what = at != null ? "The vault of " + Times.show(at) : "The snapshot " + snapshot;
    Runnable announce = () -> Coffer.say(what + " is at " + options.mountPoint() + ", read-only.");
    if (foreground) {
      mounts.serve(options, moment, password::current, announce);
    } else {
      mounts.mount(options, moment, password::current);
      Coffer.leavesChild = true;
      announce.run();
    }
  }

  /** Those of files are left to a status, which can name them once the vault is unlocked. */
  private static void sayAlerts(List<Alert> alerts) {
    for (Alert alert : alerts) {
      if (alert.path().equals("/")) {
        Coffer.say("Warning: " + alert.problem() + ". " + alert.advice());
      }
    }
    long ofFiles = alerts.stream().filter(alert -> !alert.path().equals("/")).count();
    if (ofFiles > 0) {
      Coffer.say(
          "Warning: "
              + Text.count(ofFiles, "alert")
              + " stood when it was locked. See `coffer status`.");
    }
  }

  private void mount(
      Mounts mounts, MountOptions options, PasswordSource source, IntSupplier plainFiles)
      throws VaultException {
    Runnable announce = () -> announce(options, plainFiles.getAsInt());
    if (foreground) {
      mounts.serve(options, source, announce);
    } else {
      mounts.mount(options, source);
      Coffer.leavesChild = true;
      announce.run();
    }
  }

  private static void announce(MountOptions options, int plainFiles) {
    Coffer.say("Unlocked at " + options.mountPoint() + ".");
    if (plainFiles > 0) {
      Coffer.say(
          "WARNING: %s. Files belong in %s, not in %s. `coffer status` names what to move."
              .formatted(
                  PlainFileWarnings.summary(plainFiles), options.mountPoint(), options.vault()));
    }
  }
}
