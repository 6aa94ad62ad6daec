package coffer.app.health;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.fs.Health;
import coffer.mount.Text;
import coffer.vault.Vault;
import java.nio.file.Path;
import java.util.List;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** Looks for files that were saved into a vault's stored folder. Used on the UI thread only. */
final class PlainFilesModel {
  // A large vault, or one on a slow drive, is searched for no more than this part of the time.
  private static final int REST_PER_SEARCH = 60;

  /** Empty while there is nothing to warn of. */
  final StringProperty warning = new SimpleStringProperty("");

  private final Path vault;
  private final Services services;
  private boolean searching;
  private long due = System.nanoTime();

  PlainFilesModel(Path vault, Services services) {
    this.vault = vault;
    this.services = services;
  }

  void refresh() {
    long start = System.nanoTime();
    if (searching || start - due < 0) {
      return;
    }
    searching = true;
    services
        .worker()
        .fetch(
            () -> Vault.at(vault, services.home()).plainFiles(false),
            found -> show(found, start),
            _ -> show(List.of(), start)); // The page says why the folder cannot be read.
  }

  private void show(List<Health.Item> found, long start) {
    searching = false;
    if (found.isEmpty()) {
      due = start + REST_PER_SEARCH * (System.nanoTime() - start);
      warning.set("");
    } else {
      String first = Text.printable(found.getFirst().storedPath());
      warning.set(Strings.get("plain.warning", first, found.size() - 1));
    }
  }
}
