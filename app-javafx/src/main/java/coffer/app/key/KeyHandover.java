package coffer.app.key;

import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.sgx.RecoveryKey;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Holds up the making of a recovery key until its user has shown that they have a copy. */
public final class KeyHandover implements Vault.RecoveryKeyKeeper {
  private final Services services;
  private final Progress progress;
  private final Supplier<Path> vault;
  private final Runnable shown;
  // True once the key is confirmed; false if the form is closed before that.
  private final CompletableFuture<Boolean> confirmed = new CompletableFuture<>();
  private @Nullable KeyCopy copy;

  /** {@code vault} and {@code shown} are called on the UI thread, once there is a key to show. */
  public KeyHandover(Services services, Progress progress, Supplier<Path> vault, Runnable shown) {
    this.services = services;
    this.progress = progress;
    this.vault = vault;
    this.shown = shown;
  }

  public KeyCopy copy() {
    return Objects.requireNonNull(copy);
  }

  /** Blocks, so it is not for the UI thread. */
  @Override
  public void keep(RecoveryKey key) throws VaultException {
    List<String> words = key.words();
    services
        .worker()
        .onUi(
            () -> {
              if (!confirmed.isDone()) {
                copy = new KeyCopy(words, vault.get(), services, progress);
                progress.busy.set(false);
                shown.run();
              }
            });
    if (!awaitConfirmation()) {
      throw new VaultException(Strings.get("cancelled"));
    }
  }

  /** Lets the work go on, if the answers are right. */
  public void confirm() throws VaultException {
    copy().checkAnswers();
    progress.error.set("");
    progress.busy.set(true);
    confirmed.complete(true);
  }

  public boolean isConfirmed() {
    return confirmed.getNow(false);
  }

  /** Returns whether that voids a key that the user has seen. */
  public boolean giveUp() {
    boolean voided = confirmed.complete(false) && copy != null;
    copy = null;
    return voided;
  }

  private boolean awaitConfirmation() {
    // An app that is told to end while the key shows must not leave half a vault behind.
    Thread giveUp =
        new Thread(
            () -> {
              confirmed.complete(false);
              services.worker().awaitWork();
            });
    Runtime.getRuntime().addShutdownHook(giveUp);
    boolean answer = confirmed.join();
    try {
      Runtime.getRuntime().removeShutdownHook(giveUp);
    } catch (IllegalStateException _) {
      // It is running.
    }
    return answer;
  }
}
