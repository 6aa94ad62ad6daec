package coffer.app.health;

import coffer.app.core.Gauge;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.VaultForm;
import coffer.app.vaults.Access;
import coffer.app.vaults.VaultModel;
import coffer.fs.Health;
import coffer.mount.MountStatus;
import coffer.mount.MountStatus.Warning;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import org.jspecify.annotations.Nullable;

/** Checks a vault, and then repairs it if the user agrees. Closing stops either. */
public final class HealthModel extends VaultForm {
  /** The steps. A repair goes through {@code RUNNING} and {@code RESULT} again. */
  public enum Step {
    START,
    RUNNING,
    RESULT,
    OFFER_REPAIR
  }

  public final ObjectProperty<Step> step = new SimpleObjectProperty<>(Step.START);
  public final Access access = wiped(new Access(vault), Access::close);
  public final Gauge gauge = new Gauge(services);

  private @Nullable Health health;
  private boolean repairing;

  public HealthModel(VaultModel vault, Services services) {
    super(vault, services);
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
    Access.Pass pass = access.take();

    List<Warning> warnings = vault.status().map(MountStatus::warnings).orElse(List.of());
    step.set(Step.RUNNING);
    change(
        () -> {
          try (pass) {
            return gauge.follow(meter -> services.mounts().examine(path, repair, pass, meter));
          }
        },
        found -> {
          health = found;
          vault.safety.checked(found, warnings);
          turnTo(Step.RESULT);
        },
        _ -> turnTo(from));
  }

  @Override
  public void close() {
    super.close();
    gauge.cancel();
    if (repairing && step.get() == Step.RUNNING) {
      notice(Strings.get("repair.cancelled"));
    }
  }

  private void turnTo(Step next) {
    if (!gauge.isCancelled()) {
      step.set(next);
    }
  }
}
