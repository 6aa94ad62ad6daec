package coffer.cli;

import coffer.mount.PasswordSource;
import coffer.mount.Syncs;
import coffer.sgx.Password;
import coffer.sync.Link;
import coffer.sync.round.Round.Scope;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

@Command(
    name = "sync",
    description = {
      "Keep a vault in step with Drive, Dropbox, OneDrive, S3, WebDAV or a folder.",
      "A linked vault syncs by itself while it is mounted. This syncs it now, and exits 0 once all"
          + " that was saved is on the remote and all that the remote had is here. It never asks"
          + " for a password, and works without one."
    },
    footer = "%nExample:%n  coffer sync ~/vault --remote drive:vault")
final class SyncCommand implements Callable<Integer> {
  static final class Rate implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      String one = "(?i:off|(?=.*[1-9])\\d{1,9}(\\.\\d{1,3})?[KMG])";
      if (text.matches(one + "(:" + one + ")?")) {
        return text;
      }
      throw new TypeConversionException(
          "expected a rate with a unit, such as 500K or 2M:10M, or off");
    }
  }

  @Parameters(
      arity = "0..1",
      paramLabel = "VAULT",
      description = "The vault's encrypted folder, or where it is mounted.")
  private @Nullable Path vault;

  @Option(
      names = "--remote",
      paramLabel = "REMOTE:PATH",
      description =
          "First link the vault to this: anything that rclone takes, or a folder. It has to be"
              + " empty, or hold this vault.")
  private @Nullable String remote;

  @Option(names = "--watch", description = "Go on syncing, until stopped.")
  private boolean watch;

  @Option(
      names = "--full",
      description = "List every folder on the remote, as happens anyway at least once a day.")
  private boolean full;

  @Option(names = "--json", description = "Print what was done, and how the vault stands.")
  private boolean json;

  @Option(names = "--off", description = "Unlink the vault. Nothing is deleted on either side.")
  private boolean off;

  @Option(names = "--pause", description = "Stop syncing until --resume.")
  private boolean pause;

  @Option(names = "--resume", description = "End a pause, and sync.")
  private boolean resume;

  @Option(
      names = "--bwlimit",
      paramLabel = "RATE",
      converter = Rate.class,
      description = "From now on, at most RATE bytes a second: 500K, UP:DOWN as in 1M:8M, or off.")
  private @Nullable String bandwidth;

  @Option(
      names = "--poll",
      paramLabel = "TIME",
      converter = MountCommand.Span.class,
      description =
          "From now on, look for other computers' changes this often. The default is 15s.")
  private @Nullable Duration poll;

  @Option(names = "--setup", description = "Add a remote to rclone, step by step.")
  private boolean setup;

  @Mixin private PasswordOptions password = new PasswordOptions();

  @Override
  public Integer call() throws VaultException {
    checkOptions();
    DeviceHome home = DeviceHome.fromEnvironment();
    if (setup) {
      remote = SyncSetup.run(vault != null);
    }
    if (vault == null) {
      return ExitCode.DONE;
    }
    vault = Syncs.mountedAt(vault).orElse(vault);
    password.setVault(vault);
    Syncs syncs = new Syncs(home, vault);
    if (off) {
      unlink(syncs);
      return ExitCode.DONE;
    }
    if (remote != null) {
      syncs.link(remote, _ -> {});
      Coffer.say("Linked to " + syncs.link().orElseThrow().remote() + ".");
    }
    if (pause || resume || bandwidth != null || poll != null) {
      syncs.change(this::changed);
    }
    try {
      sync(syncs);
    } finally {
      if (remote != null || resume || poll != null) {
        syncs.wake();
      }
    }
    SharedOutput.sayNotices(home, vault);
    return ExitCode.DONE;
  }

  private void sync(Syncs syncs) throws VaultException {
    if (pause) {
      Coffer.say("Paused. `coffer sync VAULT --resume` goes on.");
      SyncOutput.printIf(json, syncs);
      return;
    }
    // Standard input can be read only once, and a sync may have to begin again.
    try (Password given = password.isGiven() ? password.current() : null) {
      PasswordSource source = given == null ? null : () -> new Password(given.chars());
      if (watch) {
        syncs.watch(source, report -> SyncOutput.ofWatch(report, json));
      } else {
        SyncOutput.run(syncs, full ? Scope.FULL : Scope.ASKED, source, json);
      }
    }
  }

  private void checkOptions() throws VaultException {
    boolean settings = bandwidth != null || poll != null;
    if (vault == null && (!setup || off || pause || resume || watch || full || json || settings)) {
      throw Coffer.misuse("Name the vault to sync, or add a remote with --setup.");
    }
    if (Stream.of(off, pause, resume || watch || full).filter(given -> given).count() > 1
        || (off && (remote != null || setup || settings))
        || (setup && remote != null)
        || (watch && full)) {
      throw Coffer.misuse("Those options do not go together. Give one at a time.");
    }
  }

  private Link.Settings changed(Link.Settings old) {
    String rate = bandwidth == null ? old.bandwidth() : bandwidth;
    return new Link.Settings(
        pause || (old.paused() && !resume),
        "off".equalsIgnoreCase(rate) ? null : rate,
        poll == null ? old.pollSeconds() : Math.toIntExact(poll.toSeconds()));
  }

  private void unlink(Syncs syncs) throws VaultException {
    String unsent = SyncOutput.unsentIfKnown(syncs);
    Coffer.say(
        syncs.unlink(_ -> {})
            ? "Unlinked. The vault and the remote stay as they are." + unsent
            : "The vault was not linked.");
    SyncOutput.printIf(json, syncs);
  }
}
