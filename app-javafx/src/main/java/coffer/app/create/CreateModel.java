package coffer.app.create;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.password.NewPassword;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.vault.CryptomatorVault;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import org.jspecify.annotations.Nullable;

/** Makes a vault, step by step. A sealed one exists only once its recovery key is confirmed. */
public final class CreateModel implements AutoCloseable {
  /** The steps, in order. */
  public enum Step {
    PLACE,
    KIND,
    PASSWORD,
    KEY,
    CONFIRM
  }

  private static final int MAX_NAME_BYTES = 200;

  public final ObjectProperty<Step> step = new SimpleObjectProperty<>(Step.PLACE);
  public final StringProperty name = new SimpleStringProperty("");
  public final ObjectProperty<Path> place;
  public final ObjectProperty<Mode> mode = new SimpleObjectProperty<>(Mode.SEALED);
  public final NewPassword password;
  public final Progress progress;

  /** Set if the vault could not be finished after its key was confirmed. */
  public final BooleanProperty abandoned = new SimpleBooleanProperty();

  private final Services services;
  private final Consumer<Path> created;
  // True once the key is confirmed; false if the form is closed before that.
  private final CompletableFuture<Boolean> confirmed = new CompletableFuture<>();
  private @Nullable KeyCopy key;

  public CreateModel(Services services, Consumer<Path> created) {
    this.services = services;
    this.created = created;
    place = new SimpleObjectProperty<>(services.folders().home());
    password = new NewPassword(services.worker());
    progress = new Progress(services);
    step.subscribe((_, _) -> progress.error.set(""));
  }

  public KeyCopy key() {
    return Objects.requireNonNull(key);
  }

  public void next() {
    try {
      switch (step.get()) {
        case PLACE -> checkPlace();
        case KIND -> step.set(Step.PASSWORD);
        case PASSWORD -> create();
        case KEY -> step.set(Step.CONFIRM);
        case CONFIRM -> {
          key().checkAnswers();
          progress.error.set("");
          progress.busy.set(true);
          confirmed.complete(true);
        }
      }
    } catch (VaultException e) {
      progress.fail(e);
    }
  }

  public void back() {
    step.set(
        switch (step.get()) {
          case PLACE, KIND -> Step.PLACE;
          case PASSWORD -> Step.KIND;
          case KEY, CONFIRM -> Step.KEY;
        });
  }

  /** Gives up a sealed vault that is not confirmed yet. */
  @Override
  public void close() {
    confirmed.complete(false);
    password.close();
    if (key != null && !confirmed.join()) {
      services.notices().show(Strings.get("create.cancelled"));
    }
    key = null;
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
    return place.get().resolve(text);
  }

  private void checkPlace() throws VaultException {
    Path folder = folder();
    Path parent = place.get();
    progress.run(
        () -> {
          if (Vault.exists(folder)) {
            throw new VaultException(Strings.get("create.exists", folder));
          }
          if (Vault.exists(parent) || !Files.isWritable(parent)) {
            throw new VaultException(Strings.get("create.badPlace", parent));
          }
          Vault.checkNewFolder(folder, services.home());
        },
        () -> step.set(Step.KIND));
  }

  private void create() throws VaultException {
    Path folder = folder();
    Password chosen = password.chosen();
    boolean sealed = mode.get() == Mode.SEALED;
    progress.error.set("");
    progress.busy.set(true);
    services
        .worker()
        .run(
            () -> create(folder, sealed, chosen),
            () -> created.accept(folder),
            problem -> {
              if (confirmed.isDone()) { // The key that was shown opens nothing: start afresh.
                failedLate(problem);
              } else {
                progress.fail(problem);
              }
            });
  }

  private void create(Path folder, boolean sealed, Password chosen) throws VaultException {
    try (chosen) {
      if (sealed) {
        SealedVault.create(
            folder, services.home(), Protection.best(), chosen, made -> keep(made, folder));
      } else {
        CryptomatorVault.create(folder, services.home(), chosen, _ -> {});
      }
    }
  }

  private void keep(RecoveryKey made, Path folder) throws VaultException {
    List<String> words = made.words();
    services
        .worker()
        .onUi(
            () -> {
              if (!confirmed.isDone()) {
                key = new KeyCopy(words, folder, services, progress);
                password.close();
                progress.busy.set(false);
                step.set(Step.KEY);
              }
            });
    if (!awaitConfirmation()) {
      throw new VaultException(Strings.get("create.cancelled"));
    }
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

  private void failedLate(VaultException problem) {
    if (confirmed.join()) {
      services.notices().show(Strings.get("create.failed", problem.getMessage()));
      abandoned.set(true);
    }
  }
}
