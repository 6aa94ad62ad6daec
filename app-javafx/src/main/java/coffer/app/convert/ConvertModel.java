package coffer.app.convert;

import coffer.app.core.Gauge;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.Form;
import coffer.app.key.KeyCopy;
import coffer.app.key.KeyHandover;
import coffer.app.password.NewPassword;
import coffer.app.password.SecretBuffer;
import coffer.app.protection.ProtectionChoice;
import coffer.app.vaults.VaultModel;
import coffer.convert.Conversion;
import coffer.convert.Outcome;
import coffer.mount.Syncs;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.Mode;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import org.jspecify.annotations.Nullable;

/** Copies a vault into a new one, step by step. Closing stops the copy, which can go on later. */
public final class ConvertModel extends Form {
  /** The steps, in order. Going on with a copy skips the kind and the key. */
  public enum Step {
    PLACE,
    KIND,
    PASSWORDS,
    KEY,
    CONFIRM,
    COPYING,
    DONE,
    FAILED
  }

  public final ObjectProperty<Step> step = new SimpleObjectProperty<>(Step.PLACE);
  public final StringProperty folder;
  public final ObjectProperty<Mode> mode;
  public final ProtectionChoice protection = new ProtectionChoice(services);
  public final SecretBuffer current = wiped(new SecretBuffer(), SecretBuffer::clear);

  /** For a copy that goes on, only its first field is used. */
  public final NewPassword next = wiped(new NewPassword(services.worker()), NewPassword::close);

  public final Gauge gauge = new Gauge(services);

  private final Path source;
  private final Consumer<Path> converted;
  private final KeyHandover handover;
  private Path target;
  private boolean resumed;
  private @Nullable Outcome outcome;

  public ConvertModel(VaultModel vault, Services services, Consumer<Path> converted) {
    super(services);
    this.source = vault.path();
    this.converted = converted;
    target = source.resolveSibling(Strings.get("convert.name", vault.name()));
    folder = new SimpleStringProperty(services.folders().shorten(target));
    mode = new SimpleObjectProperty<>(vault.kind.get().isSealed() ? Mode.CRYPTOMATOR : Mode.SEALED);
    handover = new KeyHandover(services, progress, () -> target, () -> turnTo(Step.KEY));
  }

  public KeyCopy key() {
    return handover.copy();
  }

  public boolean isResumed() {
    return resumed;
  }

  public Outcome outcome() {
    return Objects.requireNonNull(outcome);
  }

  public Path target() {
    return target;
  }

  public void next() {
    switch (step.get()) {
      case PLACE -> progress.attempt(this::checkPlace);
      case KIND -> turnTo(Step.PASSWORDS);
      case PASSWORDS -> progress.attempt(this::start);
      case KEY -> turnTo(Step.CONFIRM);
      case CONFIRM -> progress.attempt(handover::confirm);
      case COPYING, DONE, FAILED -> {}
    }
  }

  public void back() {
    turnTo(
        switch (step.get()) {
          case CONFIRM -> Step.KEY;
          case PASSWORDS -> resumed ? Step.PLACE : Step.KIND;
          default -> Step.PLACE;
        });
  }

  @Override
  public void close() {
    super.close();
    gauge.cancel();
    if (handover.giveUp()) {
      notice(Strings.get("create.cancelled"));
    }
  }

  private void checkPlace() throws VaultException {
    if (folder.get().isBlank() || folder.get().indexOf('\0') >= 0) {
      throw new VaultException(Strings.get("convert.folder.empty"));
    }
    Path chosen = services.folders().expand(folder.get());
    progress.fetch(
        () -> {
          try (Conversion conversion = plan(chosen, null)) {
            if (conversion.hasVoidKey()) {
              notice(Strings.get("convert.voidKey"));
            }
            if (!conversion.isResumed() && Vault.hasVanishedFrom(chosen, services.home())) {
              notice(Strings.get("create.vanished", services.folders().shorten(chosen)));
            }
            return conversion.isResumed();
          }
        },
        begun -> {
          target = chosen;
          resumed = begun;
          turnTo(begun ? Step.PASSWORDS : Step.KIND);
        });
  }

  private void start() throws VaultException {
    Password chosen = resumed ? next.first.take() : next.chosen();
    Password old = current.take();
    Path to = target;
    Mode kind = resumed ? null : mode.get();
    Supplier<Protection> guard = protection.settle();
    change(
        () -> {
          try (old;
              chosen;
              Conversion conversion = plan(to, kind)) {
            conversion.unlock(old);
            if (!conversion.isResumed()) {
              var _ = new Syncs(services.home(), to).unlink(_ -> {}); // Of a vault that was there.
              conversion.create(guard.get(), chosen, handover);
              services.warnIfKeysAreSynced();
            }
            services.worker().onUi(() -> turnTo(Step.COPYING));
            return gauge.follow(meter -> conversion.run(chosen, meter));
          }
        },
        result -> {
          outcome = result;
          turnTo(Step.DONE);
          converted.accept(to);
        },
        this::failed);
  }

  private void failed(VaultException problem) {
    if (gauge.isCancelled()) {
      if (step.get() == Step.COPYING) { // Only now has it let go of both vaults.
        notice(Strings.get("convert.cancelled", services.folders().shorten(target)));
      }
      return;
    }
    if (resumed && problem.reason() == VaultException.Reason.WRONG_SECRET) {
      step.set(Step.PASSWORDS);
    } else if (step.get() != Step.PASSWORDS) {
      if (step.get() == Step.CONFIRM) {
        progress.fail(new VaultException(Strings.get("create.failed", problem.getMessage())));
      }
      step.set(Step.FAILED);
    }
  }

  private Conversion plan(Path to, @Nullable Mode kind) throws VaultException {
    services.mounts().requireLocked(source);
    services.mounts().requireLocked(to);
    return Conversion.plan(source, to, kind, services.home());
  }

  private void turnTo(Step wanted) {
    if (!gauge.isCancelled()) {
      progress.error.set("");
      step.set(wanted);
    }
  }
}
