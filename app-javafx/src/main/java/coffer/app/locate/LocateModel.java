package coffer.app.locate;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.Form;
import coffer.app.vaults.Access;
import coffer.mount.PlainPaths;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** Finds the encrypted file behind a file of an unlocked vault, or the other way round. */
public final class LocateModel extends Form {
  public final StringProperty question = new SimpleStringProperty("");
  public final ObjectProperty<Optional<Path>> answer = new SimpleObjectProperty<>(Optional.empty());

  private final Path vault;
  private final Path mountPoint;

  public LocateModel(Path vault, Path mountPoint, Services services) {
    super(services);
    this.vault = vault;
    this.mountPoint = mountPoint;
    question.subscribe((_, _) -> answer.set(Optional.empty()));
  }

  public void submit() {
    String typed = question.get();
    progress.fetch(
        () -> find(typed),
        found -> answer.set(Optional.of(found).filter(_ -> typed.equals(question.get()))));
  }

  public void reveal() {
    answer
        .get()
        .ifPresent(file -> progress.run(() -> services.fileManager().select(file), () -> {}));
  }

  /** Asks the vault's process. It never asks for a password, and fails if the vault is locked. */
  public static String translate(Path vault, Path path, Services services) throws VaultException {
    return services.mounts().locate(vault, path, Access.WHILE_UNLOCKED);
  }

  private Path find(String typed) throws VaultException {
    Path path =
        typed.startsWith("~/")
            ? services.folders().expand(typed)
            : mountPoint.resolve(typed).normalize();
    Path parent = SafeFiles.canonical(Objects.requireNonNullElse(path.getParent(), path));
    if (parent.startsWith(mountPoint)) {
      return Path.of(translate(vault, path, services));
    }
    if (parent.startsWith(vault.resolve("d"))) {
      return PlainPaths.parse(mountPoint + translate(vault, path, services));
    }
    throw new VaultException(Strings.get("locate.outside", mountPoint));
  }
}
