package coffer.app.health;

import coffer.app.core.Gauge;
import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.password.SecretBuffer;
import coffer.app.vaults.VaultModel;
import coffer.fs.Health;
import coffer.mount.PasswordSource;
import coffer.sgx.Password;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.value.ObservableValue;
import org.jspecify.annotations.Nullable;

/** Checks a vault, and then repairs it if the user agrees. Closing stops either. */
public final class HealthModel implements AutoCloseable {
  /** The steps. A repair goes through {@code RUNNING} and {@code RESULT} again. */
  public enum Step {
    START,
    RUNNING,
    RESULT,
    OFFER_REPAIR
  }

  public final ObjectProperty<Step> step = new SimpleObjectProperty<>(Step.START);
  public final SecretBuffer password = new SecretBuffer();

  /** An unlocked vault is checked by its own process. */
  public final ObservableValue<Boolean> needsPassword;

  public final Progress progress;
  public final Gauge gauge;

  private final VaultModel vault;
  private final Services services;
  private @Nullable Health health;
  private boolean repairing;

  public HealthModel(VaultModel vault, Services services) {
    this.vault = vault;
    this.services = services;
    needsPassword = vault.state.map(_ -> vault.status().isEmpty());
    progress = new Progress(services);
    gauge = new Gauge(services.worker());
  }

  public Health health() {
    return Objects.requireNonNull(health);
  }

  public boolean isRepairing() {
    return repairing;
  }

  /** Checks, or repairs if that is what is on offer. */
  public void start() {
    Step from = step.get();
    boolean repair = from == Step.OFFER_REPAIR;
    repairing = repair;
    Path path = vault.path();
    Password typed = password.take();
    PasswordSource source =
        () -> {
          if (typed.isEmpty()) {
            throw new VaultException(Strings.get("unlock.empty"));
          }
          return new Password(typed.chars());
        };
    AtomicReference<Health> found = new AtomicReference<>();
    step.set(Step.RUNNING);
    progress.run(
        () -> {
          try (typed) {
            found.set(
                gauge.follow(meter -> services.mounts().examine(path, repair, source, meter)));
          }
        },
        () -> {
          health = found.get();
          turnTo(Step.RESULT);
        },
        _ -> turnTo(from));
  }

  @Override
  public void close() {
    password.clear();
    gauge.cancel();
    if (repairing && step.get() == Step.RUNNING) {
      services.notices().show(Strings.get("repair.cancelled"));
    }
  }

  private void turnTo(Step next) {
    if (!gauge.isCancelled()) {
      step.set(next);
    }
  }
}
