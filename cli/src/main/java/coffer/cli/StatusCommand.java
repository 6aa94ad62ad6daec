package coffer.cli;

import static java.util.stream.Collectors.joining;

import coffer.fs.Alert;
import coffer.fs.SharedHistory;
import coffer.fs.WitnessState;
import coffer.mount.MountStatus;
import coffer.mount.Mounts;
import coffer.mount.PastMounts;
import coffer.mount.Syncs;
import coffer.mount.Text;
import coffer.mount.Witnesses;
import coffer.sgx.Protection;
import coffer.sync.SyncStatus;
import coffer.vault.BoardNotices;
import coffer.vault.DeviceHome;
import coffer.vault.Enrolment;
import coffer.vault.Mode;
import coffer.vault.SafeFiles;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "status",
    description = "Show one vault, or all that are unlocked. Needs no password.",
    footer = "%nExample:%n  coffer status ~/Dropbox/vault --json")
final class StatusCommand implements Callable<Integer> {
  /** The JSON output, which programs depend on: add to it, and change nothing. */
  private record Report(
      String vault,
      String state,
      @Nullable String mode,
      @Nullable String protection,
      @Nullable String nextProtection,
      boolean limitsGuesses,
      @Nullable String enrolment,
      @Nullable String mountPoint,
      @Nullable Boolean readOnly,
      boolean needsPassword,
      @Nullable Long pid,
      List<Warning> warnings,
      List<Alert> alerts,
      SyncOutput.@Nullable Status sync,
      @Nullable SharedOutput sharedHistory,
      List<String> pastMounts,
      @Nullable WitnessState witness) {}

  private record Warning(
      String time, String storedPath, String problem, boolean conflict, @Nullable String path) {
    static Warning of(MountStatus.Warning one) {
      return new Warning(one.time(), one.storedPath(), one.problem(), one.conflict(), one.path());
    }
  }

  @Parameters(arity = "0..1", paramLabel = "VAULT", description = "The vault's encrypted folder.")
  private @Nullable Path vault;

  @Option(names = "--json", description = "Print an object for VAULT, or else an array of them.")
  private boolean json;

  private final MountPointWarnings mountPoints = new MountPointWarnings();

  @Override
  public Integer call() throws VaultException {
    DeviceHome home = DeviceHome.fromEnvironment();
    Mounts mounts = new Mounts(home);
    List<Report> reports = new ArrayList<>();
    Map<Path, Path> silent = Map.of();
    if (vault != null) {
      Path path = SafeFiles.canonical(vault);
      Optional<MountStatus> status = mounts.status(vault);
      if (status.isEmpty() && mounts.missingFrom(List.of()).containsKey(path)) {
        Coffer.say("Warning: its process does not answer, so warnings may be missing.");
      }
      reports.add(report(path, status, home));
    } else {
      List<MountStatus> listed = mounts.list();
      for (MountStatus status : listed) {
        reports.add(report(Path.of(status.vault()), Optional.of(status), home));
      }
      silent = mounts.missingFrom(listed);
      for (Path shown : PastMounts.list().keySet()) {
        if (reports.stream().noneMatch(report -> report.vault.equals(shown.toString()))
            && Vault.exists(shown)) {
          reports.add(report(shown, Optional.empty(), home));
        }
      }
    }
    if (json) {
      Json.print(vault != null ? reports.getFirst() : reports);
    } else if (reports.isEmpty() && silent.isEmpty()) {
      System.out.println("No vault is unlocked.");
    } else {
      for (Report report : reports) {
        print(report, mounts);
      }
    }
    requireNone(silent);
    return ExitCode.DONE;
  }

  private static void requireNone(Map<Path, Path> silent) throws VaultException {
    if (!silent.isEmpty()) {
      throw new VaultException(
          VaultException.Reason.BUSY,
          silent.entrySet().stream()
              .map(one -> one.getKey() + " is unlocked at " + one.getValue())
              .collect(joining(", and ", "", ", but does not answer. Try again in a moment.")));
    }
  }

  private Report report(Path path, Optional<MountStatus> status, DeviceHome home)
      throws VaultException {
    Optional<Vault> found;
    try {
      found = Optional.of(Vault.at(path, home));
    } catch (VaultException e) {
      if (status.isEmpty()) {
        throw e;
      }
      found = Optional.empty(); // Moved or damaged since it was unlocked, which it still is.
    }
    found.ifPresent(WitnessOutput::warnIfStillNeeded);
    Optional<WitnessState> witness = found.flatMap(known -> witness(known, home));
    Optional<String> mountPoint =
        status.isPresent()
            ? status.map(MountStatus::mountPoint)
            : new Mounts(home).mountPointOf(path).map(Path::toString);
    Optional<List<Alert>> locked = found.filter(_ -> status.isEmpty()).map(WithoutKeys::alerts);
    Optional<Protection> stored = found.flatMap(Vault::protection);
    Optional<SyncStatus> sync = syncStatus(home, path);
    List<MountStatus.Warning> warnings =
        new ArrayList<>(status.map(MountStatus::warnings).orElse(List.of()));
    Optional<SharedHistory.State> shared = status.map(MountStatus::sharedHistory);
    if (shared.isEmpty()) {
      shared = found.flatMap(WithoutKeys::sharedHistory);
      shared.ifPresent(
          state -> state.notices().stream().map(MountStatus.Warning::of).forEach(warnings::add));
    }
    for (BoardNotices.Notice one : found.map(WithoutKeys::boardNotices).orElse(List.of())) {
      warnings.add(new MountStatus.Warning(one.time().toString(), "", one.problem(), false));
    }
    for (SyncStatus.Repair one : sync.map(SyncStatus::repairs).orElse(List.of())) {
      warnings.add(new MountStatus.Warning(one.time(), one.storedPath(), one.problem(), false));
    }
    String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    mountPoint
        .flatMap(at -> mountPoints.of(Path.of(at)))
        .ifPresent(problem -> warnings.add(new MountStatus.Warning(now, "", problem, false)));
    return new Report(
        path.toString(),
        mountPoint.isPresent() ? "unlocked" : "locked",
        found.map(Vault::mode).map(Mode::toString).orElse(null),
        status.map(MountStatus::protection).or(() -> stored).map(Protection::toString).orElse(null),
        stored.map(Protection::toString).orElse(null),
        found.orElse(null) instanceof SealedVault sealed && sealed.limitsGuesses(),
        found.flatMap(WithoutKeys::enrolment).map(Enrolment::toString).orElse(null),
        mountPoint.orElse(null),
        status.map(MountStatus::readOnly).orElse(null),
        status.filter(MountStatus::needsPassword).isPresent(),
        status.map(MountStatus::pid).orElse(null),
        PlainFileWarnings.after(warnings, found).stream().map(Warning::of).toList(),
        with(witness, status.map(MountStatus::alerts).or(() -> locked).orElse(List.of())),
        sync.map(SyncOutput.Status::of).orElse(null),
        shared.map(SharedOutput::of).orElse(null),
        PastMounts.list().getOrDefault(path, List.of()).stream().map(Path::toString).toList(),
        witness.orElse(null));
  }

  private static Optional<WitnessState> witness(Vault vault, DeviceHome home) {
    try {
      Optional<WitnessState> state = new Witnesses(home).ask(vault);
      // A backup is meant to be behind.
      return state.isPresent() && !state.get().strict() && vault.isSecondCopy()
          ? Optional.empty()
          : state;
    } catch (VaultException _) {
      return Optional.empty(); // Mounting says what is wrong with the roster.
    }
  }

  /** The witness's alerts are newer than those of a process that was asked before it. */
  private static List<Alert> with(Optional<WitnessState> witness, List<Alert> alerts) {
    return witness
        .map(
            state ->
                Stream.concat(
                        state.alerts().stream(),
                        alerts.stream().filter(alert -> !alert.kind().isOfWitness()))
                    .toList())
        .orElse(alerts);
  }

  private static Optional<SyncStatus> syncStatus(DeviceHome home, Path vault) {
    try {
      return new Syncs(home, vault).status();
    } catch (VaultException e) {
      return Optional.of(
          new SyncStatus(
              "", SyncStatus.State.ERROR, 0, 0, null, e.getMessage(), null, List.of(), null));
    }
  }

  private static void print(Report report, Mounts mounts) throws VaultException {
    System.out.println(Text.printable(report.vault));
    String where = report.mountPoint == null ? "" : " at " + report.mountPoint;
    line(
        "state",
        report.state
            + where
            + (report.needsPassword ? ", but waits for its password" : "")
            + (Boolean.TRUE.equals(report.readOnly) ? ", read-only" : ""));
    if (report.mountPoint == null && mounts.hasDeadMount(Path.of(report.vault))) {
      line("", "its process has died; `coffer mount` or `coffer unmount` clears the mount it left");
    }
    line(
        "mode",
        report.mode == null ? "unknown: the vault cannot be read as it is now" : report.mode);
    if (Mode.SEALED.toString().equals(report.mode)) {
      line(
          "protection",
          report.protection == null ? "this device is not enrolled" : report.protection);
      if (report.nextProtection != null && !report.nextProtection.equals(report.protection)) {
        line("", "the next unlock will use " + report.nextProtection);
      }
      if (Protection.TPM.toString().equals(report.nextProtection)) {
        line(
            "guesses",
            report.limitsGuesses
                ? "the TPM stops for good after 64 wrong passwords in a row"
                : "not limited; `coffer protect` adds a limit if the TPM can keep one");
      }
    }
    if (Enrolment.WAITING.toString().equals(report.enrolment)) {
      line("this device", "is waiting to be approved");
    } else if (Enrolment.REVOKED.toString().equals(report.enrolment)) {
      line("this device", "has been revoked, and cannot write");
    }
    if (report.sharedHistory != null) {
      line("history", report.sharedHistory.describe());
    }
    report.pastMounts.forEach(at -> line("past", "an earlier moment is unlocked at " + at));
    if (report.sync != null) {
      line("remote", report.sync.remote());
      boolean idle = report.mountPoint == null || Boolean.TRUE.equals(report.readOnly);
      line("sync", SyncOutput.describe(report.sync, idle));
      if (idle && report.sync.state() == SyncStatus.State.SYNCING) {
        line("", "until it is mounted for writing, only `coffer sync` goes on with that");
      }
    }
    if (report.witness != null) {
      line("witness", WitnessOutput.name(report.witness));
      line("", WitnessOutput.describe(report.witness));
    }
    for (Alert alert : report.alerts) {
      if (alert.kind().isOfWitness()) {
        line(alert.kind().isDelay() ? "warning" : "alert", alert.problem());
        line("", alert.advice());
        continue;
      }
      String place = alert.path().equals("?") ? alert.storedPath() : alert.path();
      boolean waits = alert.kind().isDelay() && alert.revokedDevice() == null;
      line(waits ? "waiting" : "alert", place + ": " + alert.problem());
      line("", alert.advice());
    }
    for (Warning warning : report.warnings) {
      String file = Objects.requireNonNullElse(warning.path(), warning.storedPath());
      String place = file.isEmpty() ? "" : file + ": ";
      line(
          warning.conflict() ? "conflict" : "warning",
          warning.time() + " " + place + warning.problem());
    }
  }

  private static void line(String label, String value) {
    System.out.printf("  %-11s %s%n", label, Text.printable(value));
  }
}
