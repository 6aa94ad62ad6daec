package coffer.app.unlock;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.password.SecretBuffer;
import coffer.app.settings.VaultSettings;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.VaultState;
import coffer.mount.MountStatus;
import coffer.mount.PasswordSource;
import coffer.sgx.Password;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;

/** Unlocks a vault with a typed password, or with the one in the keyring. */
public final class UnlockModel {
  public final SecretBuffer password = new SecretBuffer();
  public final BooleanProperty remember = new SimpleBooleanProperty();
  public final BooleanProperty canRemember = new SimpleBooleanProperty();

  /** Whether the keyring is to be asked, so that nothing need be typed. */
  public final BooleanProperty useSaved = new SimpleBooleanProperty();

  private final VaultModel vault;
  private final Services services;
  // Of the attempt under way: completed to give it up.
  private CompletableFuture<Boolean> cancelled = new CompletableFuture<>();

  public UnlockModel(VaultModel vault, Services services) {
    this.vault = vault;
    this.services = services;
    reset();
    services.worker().fetch(services.passwords()::isAvailable, canRemember::set, _ -> {});
  }

  /** Back to what the vault's settings say, with nothing typed. */
  public void reset() {
    password.clear();
    remember.set(vault.settings.get().passwordSaved());
    useSaved.set(remember.get());
  }

  public void submit(Runnable failed) {
    if (!vault.state.get().canUnlock()) {
      return;
    }
    if (!useSaved.get() && password.isEmpty()) {
      vault.unlockError.set(Strings.get("unlock.empty"));
      return;
    }
    CompletableFuture<Boolean> attempt = new CompletableFuture<>();
    cancelled = attempt;
    VaultSettings settings = vault.settings.get();
    Optional<Password> typed =
        useSaved.get() ? Optional.empty() : Optional.of(password.toPassword());
    boolean keep = remember.get();
    password.clear();
    vault.unlockError.set("");
    vault.change(
        new VaultState.Unlocking(),
        () -> unlock(settings, typed, keep, attempt),
        () -> {},
        problem -> {
          if (!attempt.isDone()) {
            boolean outdated = typed.isEmpty() && problem.reason() == Reason.WRONG_SECRET;
            vault.unlockError.set(outdated ? Strings.get("unlock.outdated") : explain(problem));
            vault.safety.lookAgain();
            useSaved.set(false);
            failed.run();
          }
        });
  }

  /** The page has its own ways out of what a witness shows. */
  private String explain(VaultException problem) {
    return vault.safety.witness.get().isPresent()
        ? Words.withoutCommands(Words.plain(problem.getMessage()))
        : Words.plain(problem.getMessage());
  }

  public void cancel() {
    cancelled.complete(true);
  }

  private void unlock(
      VaultSettings settings,
      Optional<Password> typed,
      boolean keep,
      CompletableFuture<Boolean> attempt)
      throws VaultException {
    Path path = settings.path();
    try (Password secret = typed.isPresent() ? typed.get() : saved(path, attempt)) {
      PasswordSource source = () -> new Password(secret.chars());
      if (services.mounts().status(path).filter(MountStatus::needsPassword).isPresent()) {
        services.mounts().resume(path, source);
      } else if (settings.allowHibernation()) {
        services.mounts().mountForHibernation(settings.mountOptions(), source);
      } else {
        services.mounts().mount(settings.mountOptions(), source);
      }
      if (attempt.isDone()) {
        // Checking a password cannot be interrupted, so the unlock is taken back instead.
        services.mounts().unmount(path, false);
      } else if (typed.isPresent() && keep) {
        Password copy = new Password(secret.chars());
        services.worker().start(() -> keep(path, copy));
      } else if (typed.isPresent() && settings.passwordSaved()) {
        services.worker().onUi(() -> vault.forgetPassword(() -> vault.setPasswordSaved(false)));
      }
    }
  }

  private void keep(Path path, Password secret) {
    try (secret) {
      SavedPassword.save(vault, path, secret, services);
    }
  }

  /** A locked keyring waits for its own prompt, so cancelling interrupts this. */
  private Password saved(Path path, CompletableFuture<Boolean> attempt) throws VaultException {
    Thread asker = Thread.currentThread();
    AtomicBoolean asking = new AtomicBoolean(true);
    var _ =
        attempt.thenRun(
            () -> {
              synchronized (asking) {
                if (asking.get()) {
                  asker.interrupt();
                }
              }
            });
    try {
      return services
          .passwords()
          .find(path)
          .orElseThrow(() -> new VaultException(Strings.get("unlock.notSaved")));
    } finally {
      synchronized (asking) {
        asking.set(false);
        var _ = Thread.interrupted();
      }
    }
  }
}
