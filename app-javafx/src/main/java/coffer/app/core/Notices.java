package coffer.app.core;

import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.jspecify.annotations.Nullable;

/** Messages that belong to no form. Any thread may add one. */
public final class Notices {
  private static final int BRIEF_SECONDS = 20;

  /** Shown at the top of the window, until dismissed. */
  public final ObservableList<String> shown = FXCollections.observableArrayList();

  private final BiConsumer<String, String> desktop;
  private final Worker worker;
  private final Map<String, Path> owners = new HashMap<>();

  public Notices(BiConsumer<String, String> desktop, Worker worker) {
    this.desktop = desktop;
    this.worker = worker;
  }

  public void show(String text) {
    show(null, text);
  }

  /** For that vault's page alone, until the vault is next locked or unlocked. */
  public void show(@Nullable Path vault, String text) {
    worker.onUi(
        () -> {
          shown.remove(text);
          owners.compute(text, (_, _) -> vault);
          shown.add(text);
        });
  }

  /** The same for good news, which goes by itself. */
  public void showBriefly(@Nullable Path vault, String text) {
    show(vault, text);
    CompletableFuture.delayedExecutor(BRIEF_SECONDS, TimeUnit.SECONDS, worker::onUi)
        .execute(() -> shown.remove(text));
  }

  /** Those that belong on a vault's page, oldest first. For the UI thread. */
  public List<String> of(@Nullable Path vault) {
    return shown.stream()
        .filter(text -> !owners.containsKey(text) || owners.get(text).equals(vault))
        .toList();
  }

  /** For the UI thread. */
  public void clear(Path vault) {
    shown.removeIf(text -> vault.equals(owners.get(text)));
  }

  public void show(VaultException problem) {
    show(Words.plain(problem.getMessage()));
  }

  /** A desktop notification, for what happens while the user looks elsewhere. */
  public void announce(String title, String text) {
    worker.start(() -> desktop.accept(title, text));
  }
}
