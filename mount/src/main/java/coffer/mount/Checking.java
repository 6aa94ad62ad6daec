package coffer.mount;

import coffer.fs.Checker;
import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Health;
import coffer.fs.Meter;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Has a vault checked by whichever process can: its own if it is unlocked, and else this one. */
final class Checking {
  private Checking() {}

  static Health check(
      Vault vault, DeviceHome home, boolean repair, PasswordSource source, Meter meter)
      throws VaultException {
    ControlClient client = ControlClient.of(home, vault.path());
    if (client.status().isPresent()) {
      return ask(client, vault.path(), repair, meter);
    }
    VaultLock.checkNotMounted(vault.path());
    vault.checkEnrolled(!repair);
    // Held so that no mount starts: this process could not tell its writes from damage.
    try (var _ = VaultLock.acquire(vault.path());
        CryptoFileSystem fs = unlock(vault, repair, source)) {
      return run(fs, vault.path(), repair, meter);
    } catch (IOException e) {
      throw VaultException.cannot("check " + vault.path(), e);
    }
  }

  static Health run(CryptoFileSystem fs, Path vault, boolean repair, Meter meter)
      throws VaultException {
    try {
      return Checker.run(fs, repair, meter);
    } catch (DamageException e) {
      throw new VaultException(
          Reason.DAMAGED,
          vault.resolve(e.storedPath())
              + ": "
              + e.getMessage()
              + ". Wait for the vault to sync, or restore that from a backup.");
    } catch (IOException e) {
      throw VaultException.cannot("check " + vault, e);
    }
  }

  private static CryptoFileSystem unlock(Vault vault, boolean repair, PasswordSource source)
      throws VaultException {
    try (Password password = source.get()) {
      return vault.unlock(password, !repair, _ -> {});
    }
  }

  private static Health ask(ControlClient client, Path vault, boolean repair, Meter meter)
      throws VaultException {
    List<Health.Item> findings = new ArrayList<>();
    Optional<Health> totals =
        client
            .ask(
                repair ? Control.Command.REPAIR : Control.Command.CHECK,
                null,
                update -> {
                  Optional.ofNullable(update.reading()).ifPresent(meter::show);
                  Optional.ofNullable(update.finding()).ifPresent(findings::add);
                })
            .map(Control.Reply::health);
    Health counted = totals.orElseThrow(() -> interrupted(vault));
    return new Health(counted.folders(), counted.files(), counted.bytes(), List.copyOf(findings));
  }

  static VaultException interrupted(Path vault) {
    return new VaultException(vault + " was locked before the check was done. Run it again.");
  }
}
