package coffer.mount;

import coffer.files.WriteRefusal;
import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.History;
import coffer.fs.Meter;
import coffer.sgx.MissingKeyException;
import coffer.sgx.Password;
import coffer.sgx.internal.Messages;
import coffer.sync.UnlockedSync;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/** Has a job run by whichever process can: the vault's if it is unlocked, and else this one. */
final class Jobs {

  private static final Duration KERNEL_CACHE = Duration.ofMillis(1050);

  private Jobs() {}

  static <A extends Record> A run(
      Vault vault, DeviceHome home, Job<A> job, PasswordSource source, Meter meter)
      throws VaultException {
    ControlClient client = ControlClient.of(home, vault.path());
    if (client.answers()) {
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
      throw explained(VaultException.failed(what, e), fs, what);
    } catch (VaultException e) {
      throw explained(e, fs, job.traits().cannot().apply(vault));
    }
  }

  private static VaultException explained(
      VaultException failure, CryptoFileSystem fs, String what) {
    if (!(WriteRefusal.behind(failure.getCause(), fs).orElse(null)
        instanceof WriteRefusal refusal)) {
      return failure;
    }
    Alert alert = refusal.alert();
    return new VaultException(
        refusal.reason(), Messages.get("failure", what, alert.problem(), alert.advice()));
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
    Consumer<DamageException> notices = ofWholeVault(meter::warn);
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

  /** Jobs and sessions go past the kernel, which for a while still shows what it last saw. */
  static void awaitKernelCache() {
    Uninterruptibles.sleepUninterruptibly(KERNEL_CACHE);
  }

  /** Passes on only the notices that concern no one file, which the work itself reports. */
  static Consumer<DamageException> ofWholeVault(Consumer<String> warnings) {
    return report -> {
      if (report.category() == DamageException.Category.NOTICE && report.storedPath().isEmpty()) {
        warnings.accept(String.valueOf(report.getMessage()));
      }
    };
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
