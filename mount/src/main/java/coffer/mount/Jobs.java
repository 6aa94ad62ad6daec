package coffer.mount;

import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.History;
import coffer.fs.Meter;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.MissingKeyException;
import coffer.sgx.Password;
import coffer.sgx.internal.Messages;
import coffer.sync.UnlockedSync;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Has a job run by whichever process can: the vault's if it is unlocked, and else this one. */
final class Jobs {
  private static final Set<Alert.Kind> STOP_WRITING =
      Set.of(
          Alert.Kind.REVOKED,
          Alert.Kind.NO_RECOVERY_KEY,
          Alert.Kind.UNREADABLE_ROSTER,
          Alert.Kind.FOLDER_GONE,
          Alert.Kind.AWAITING_REVOCATION,
          Alert.Kind.NO_WITNESS,
          Alert.Kind.OTHER_WITNESS,
          Alert.Kind.WITNESS_WENT_BACK,
          Alert.Kind.CLONED,
          Alert.Kind.FORKED);

  private Jobs() {}

  static <A extends Record> A run(
      Vault vault, DeviceHome home, Job<A> job, PasswordSource source, Meter meter)
      throws VaultException {
    ControlClient client = ControlClient.of(home, vault.path());
    if (client.status().isPresent()) {
      return ask(client, vault.path(), job, meter);
    }
    VaultLock.checkNotMounted(vault.path());
    vault.checkEnrolled(!job.traits().writes());
    if (job.traits().writes()) {
      vault.checkWriter();
    }
    // Held so that no mount starts: this process could not tell its writes from damage.
    try (var _ = VaultLock.acquire(vault.path());
        var _ = HeapWatch.start();
        CryptoFileSystem fs = unlock(vault, job, source, meter);
        var _ = new UnlockedSync(home, vault.path(), fs, meter::warn)) {
      return runOn(fs, vault.path(), job, meter);
    } catch (IOException e) {
      throw VaultException.failed(job.traits().cannot().apply(vault.path()), e);
    }
  }

  static <A extends Record> A runOn(CryptoFileSystem fs, Path vault, Job<A> job, Meter meter)
      throws VaultException {
    try {
      return job.run(fs, meter);
    } catch (History.Refusal e) {
      String message = String.valueOf(e.getMessage());
      throw e.isHistoryOff() ? VaultException.historyOff(message) : new VaultException(message);
    } catch (DamageException e) {
      throw damaged(vault.resolve(e.storedPath()).toString(), e);
    } catch (IOException e) {
      String what = job.traits().cannot().apply(vault);
      throw whyNotWritable(fs, what, e).orElseGet(() -> VaultException.failed(what, e));
    }
  }

  /** "Read-only file system" is all that a program can be told, and says nothing to a user. */
  private static Optional<VaultException> whyNotWritable(
      CryptoFileSystem fs, String what, IOException failure) {
    if (!(failure instanceof PosixException posix) || posix.errno() != Errno.EROFS) {
      return Optional.empty();
    }
    try {
      return fs.alerts().stream()
          .filter(alert -> STOP_WRITING.contains(alert.kind()))
          .findFirst()
          .map(
              alert ->
                  new VaultException(
                      alert.kind() == Alert.Kind.REVOKED ? Reason.NOT_ENROLLED : Reason.FAILED,
                      Messages.get("failure", what, alert.problem(), alert.advice())));
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  /** A write that a crash tore is not damage, and unlocking for writing mends it. */
  private static boolean canSettle(Vault vault) throws IOException {
    try {
      vault.checkEnrolled(false);
      return !vault.isReader() && vault.isUnsettled() && Files.isWritable(vault.path());
    } catch (VaultException _) {
      return false; // Revoked.
    }
  }

  private static CryptoFileSystem unlock(
      Vault vault, Job<?> job, PasswordSource source, Meter meter)
      throws VaultException, IOException {
    // The job itself reports what is wrong with any one file.
    Consumer<DamageException> notices =
        report -> {
          if (report.category() == DamageException.Category.NOTICE
              && report.storedPath().isEmpty()) {
            meter.warn(String.valueOf(report.getMessage()));
          }
        };
    try (Password password = source.get()) {
      if (!job.traits().writes() && canSettle(vault)) {
        try {
          return unlock(vault, job, password, false, notices);
        } catch (VaultException e) {
          if (e.reason() != Reason.FAILED) {
            throw e;
          }
          // A disk is full or unwritable. Reading still works, and says what may only be torn.
        }
      }
      return unlock(vault, job, password, !job.traits().writes(), notices);
    }
  }

  private static CryptoFileSystem unlock(
      Vault vault,
      Job<?> job,
      Password password,
      boolean readOnly,
      Consumer<DamageException> report)
      throws VaultException {
    return job.mends()
        ? vault.unlockToMend(password, readOnly, report)
        : vault.unlock(password, readOnly, report);
  }

  private static <A extends Record> A ask(ControlClient client, Path vault, Job<A> job, Meter meter)
      throws VaultException {
    StringBuilder answer = new StringBuilder();
    Consumer<Control.Update> take =
        update -> {
          Optional.ofNullable(update.reading()).ifPresent(meter::show);
          Optional.ofNullable(update.warning()).ifPresent(meter::warn);
          Optional.ofNullable(update.part()).ifPresent(answer::append);
        };
    if (client.ask(Control.Command.JOB, JobServer.encode(job), take).isEmpty()) {
      throw interrupted(vault);
    }
    return Control.GSON.fromJson(answer.toString(), job.traits().answer());
  }

  static VaultException damaged(String where, DamageException e) {
    String advice =
        e.getCause() instanceof MissingKeyException // No backup has the key either.
            ? Messages.get("damaged.noKey.advice")
            : Messages.get("damaged.advice");
    return new VaultException(
        Reason.DAMAGED, Messages.get("failure", where, e.getMessage(), advice));
  }

  static VaultException interrupted(Path vault) {
    return new VaultException(Messages.get("job.interrupted", vault));
  }
}
