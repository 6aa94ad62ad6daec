package coffer.app.key;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.VaultForm;
import coffer.app.password.SecretBuffer;
import coffer.app.vaults.VaultModel;
import coffer.sgx.Password;
import coffer.sgx.RecoveryKey;
import coffer.vault.CryptomatorVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import org.jspecify.annotations.Nullable;

/** Replaces a sealed vault's recovery key, or shows a Cryptomator vault's again. */
public final class RecoveryKeyModel extends VaultForm {
  /** The steps, in order. A key that is only shown again needs no confirming. */
  public enum Step {
    PASSWORD,
    KEY,
    CONFIRM,
    OVER
  }

  public final ObjectProperty<Step> step = new SimpleObjectProperty<>(Step.PASSWORD);
  public final SecretBuffer password = wiped(new SecretBuffer(), SecretBuffer::clear);
  public final boolean replaces;

  private final KeyHandover handover;
  private @Nullable KeyCopy shownAgain;

  public RecoveryKeyModel(VaultModel vault, Services services) {
    super(vault, services);
    replaces = vault.kind.get().isSealed();
    handover = new KeyHandover(services, progress, vault::path, () -> step.set(Step.KEY));
  }

  public KeyCopy key() {
    return shownAgain != null ? shownAgain : handover.copy();
  }

  public void next() {
    switch (step.get()) {
      case PASSWORD -> {
        if (replaces) {
          replace(password.take());
        } else {
          show(password.take());
        }
      }
      case KEY -> step.set(Step.CONFIRM);
      case CONFIRM -> progress.attempt(handover::confirm);
      case OVER -> {}
    }
  }

  @Override
  public void close() {
    super.close();
    shownAgain = null;
    if (handover.giveUp()) {
      notice(Strings.get("newKey.cancelled"));
    }
  }

  private void replace(Password typed) {
    Path path = vault.path();
    progress.run(
        () -> {
          try (typed) {
            services.sealed(path).devices().replaceRecoveryKey(typed, handover);
          }
        },
        () -> end(Strings.get("newKey.done", vault.name())),
        problem -> {
          if (handover.isConfirmed()) {
            end(
                problem.proposal().isPresent()
                    ? Strings.get("newKey.waits")
                    : problem.getMessage());
          }
        });
  }

  private void end(String notice) {
    notice(notice);
    vault.reconsider();
    step.set(Step.OVER);
  }

  private void show(Password typed) {
    Path path = vault.path();
    progress.fetch(
        () -> {
          try (typed) {
            if (!(Vault.at(path, services.home()) instanceof CryptomatorVault found)) {
              throw new VaultException(Strings.get("problem.otherKind"));
            }
            try (RecoveryKey key = found.recoveryKey(typed)) {
              return key.words();
            }
          }
        },
        words -> {
          shownAgain = new KeyCopy(words, path, services, progress);
          step.set(Step.KEY);
        });
  }
}
