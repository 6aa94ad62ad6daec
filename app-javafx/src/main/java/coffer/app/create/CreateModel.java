package coffer.app.create;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.app.cloud.AccountModel;
import coffer.app.core.Folders;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.Form;
import coffer.app.key.KeyCopy;
import coffer.app.key.KeyHandover;
import coffer.app.password.NewPassword;
import coffer.app.password.SecretBuffer;
import coffer.app.protection.ProtectionChoice;
import coffer.mount.Syncs;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.CryptomatorVault;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import org.jspecify.annotations.Nullable;

/** Makes a vault, step by step. It exists only once its recovery key is confirmed. */
public final class CreateModel extends Form {
  /** The steps, in order. */
  public enum Step {
    PLACE,
    KIND,
    PASSWORD,
    KEY,
    CONFIRM,
    /** Comes after the place, if Coffer is to sync the vault. */
    ACCOUNT
  }

  private static final int MAX_NAME_BYTES = 200;

  public final ObjectProperty<Step> step = new SimpleObjectProperty<>(Step.PLACE);
  public final StringProperty name = new SimpleStringProperty("");
  public final ObjectProperty<Path> place;
  public final ObjectProperty<Mode> mode = new SimpleObjectProperty<>(Mode.SEALED);
  public final ProtectionChoice protection = new ProtectionChoice(services);
  public final NewPassword password = wiped(new NewPassword(services.worker()), NewPassword::close);

  /** Set if the vault could not be finished after its key was confirmed. */
  public final BooleanProperty abandoned = new SimpleBooleanProperty();

  /** Whether Coffer itself is to sync it. */
  public final BooleanProperty inCloud = new SimpleBooleanProperty();

  private final BiConsumer<Path, Password> created;
  // What was chosen, for unlocking the vault once it is made.
  private final SecretBuffer chosenPassword = wiped(new SecretBuffer(), SecretBuffer::clear);
  private @Nullable AccountModel account;
  private String remote = "";
  private final KeyHandover handover;
  private @Nullable Path warnedOf;

  public CreateModel(Services services, Consumer<Path> created) {
    this(
        (folder, password) -> {
          password.close();
          created.accept(folder);
        },
        services);
  }

  /** {@code created} is also given the password, to unlock the vault with and then to close. */
  public CreateModel(BiConsumer<Path, Password> created, Services services) {
    super(services);
    this.created = created;
    place = new SimpleObjectProperty<>(services.folders().home());
    Runnable shown =
        () -> {
          password.close();
          step.set(Step.KEY);
        };
    handover =
        new KeyHandover(services, progress, () -> parent().resolve(name.get().strip()), shown);
    step.subscribe((_, _) -> progress.error.set(""));
    services.notices().shown.remove(Strings.get("create.cancelled")); // It would pass for this one.
  }

  public KeyCopy key() {
    return handover.copy();
  }

  public AccountModel account() {
    if (account == null) {
      account =
          wiped(new AccountModel(AccountModel.Expecting.NOTHING, services), AccountModel::close);
    }
    return account;
  }

  void connected(String folder) {
    remote = folder;
    if (step.get() == Step.ACCOUNT) {
      step.set(Step.KIND);
    }
  }

  private Path parent() {
    return inCloud.get() ? services.folders().store() : place.get();
  }

  public void next() {
    switch (step.get()) {
      case PLACE -> progress.attempt(this::checkPlace);
      case ACCOUNT -> account().connect(this::connected);
      case KIND -> step.set(Step.PASSWORD);
      case PASSWORD -> progress.attempt(this::create);
      case KEY -> step.set(Step.CONFIRM);
      case CONFIRM -> progress.attempt(handover::confirm);
    }
  }

  public void back() {
    step.set(
        switch (step.get()) {
          case PLACE, ACCOUNT -> Step.PLACE;
          case KIND -> inCloud.get() ? Step.ACCOUNT : Step.PLACE;
          case PASSWORD -> Step.KIND;
          case KEY, CONFIRM -> Step.KEY;
        });
  }

  /** Gives up a vault that is not confirmed yet. */
  @Override
  public void close() {
    super.close();
    if (handover.giveUp()) {
      notice(Strings.get("create.cancelled"));
    }
  }

  private Path folder() throws VaultException {
    String text = name.get().strip();
    if (text.isEmpty()) {
      throw new VaultException(Strings.get("create.name.empty"));
    }
    if (text.startsWith(".") || text.chars().anyMatch(c -> c == '/' || Character.isISOControl(c))) {
      throw new VaultException(Strings.get("create.name.invalid"));
    }
    if (text.getBytes(UTF_8).length > MAX_NAME_BYTES) {
      throw new VaultException(Strings.get("create.name.long"));
    }
    return parent().resolve(text);
  }

  private void checkPlace() throws VaultException {
    Path folder = folder();
    Path parent = inCloud.get() ? services.folders().home() : place.get();
    progress.fetch(
        () -> {
          if (Vault.exists(folder)) {
            throw new VaultException(Strings.get("create.exists", folder));
          }
          if (Vault.exists(parent) || !Files.isWritable(parent)) {
            throw new VaultException(Strings.get("create.badPlace", parent));
          }
          Vault.checkNewFolder(folder, services.home());
          return Vault.hasVanishedFrom(folder, services.home());
        },
        vanished -> {
          if (vanished && !folder.equals(warnedOf)) {
            warnedOf = folder;
            String warning = Strings.get("create.vanished", folder);
            progress.fail(new VaultException(Strings.get("create.anyway", warning)));
          } else if (inCloud.get()) {
            account().suggest(name.get().strip());
            step.set(Step.ACCOUNT);
          } else {
            step.set(Step.KIND);
          }
        });
  }

  private void create() throws VaultException {
    Path folder = folder();
    Password chosen = password.chosen();
    chosenPassword.set(chosen.chars());
    String target = inCloud.get() ? remote : "";
    boolean sealed = mode.get() == Mode.SEALED;
    Supplier<Protection> guard = protection.settle();
    progress.run(
        () -> {
          try (chosen) {
            Vault.checkNewFolder(folder, services.home());
            var _ =
                new Syncs(services.home(), folder).unlink(_ -> {}); // Of a vault that was there.
            if (sealed) {
              SealedVault.create(folder, services.home(), guard.get(), chosen, handover);
            } else {
              CryptomatorVault.create(folder, services.home(), chosen, handover);
            }
            services.warnIfKeysAreSynced();
          }
          link(folder, target);
        },
        () -> {
          if (account != null) {
            account.keep(target);
          }
          created.accept(folder, chosenPassword.take());
        },
        problem -> {
          if (handover.isConfirmed()) { // The key that was shown opens nothing: start afresh.
            notice(Strings.get("create.failed", problem.getMessage()));
            abandoned.set(true);
          }
        });
  }

  /** The vault stands even if this fails. */
  private void link(Path folder, String target) {
    try {
      if (!target.isEmpty()) {
        new Syncs(services.home(), folder).link(target, _ -> {});
      }
    } catch (VaultException e) {
      notice(Strings.get("create.notLinked", Folders.nameOf(folder), e.getMessage()));
    }
  }
}
