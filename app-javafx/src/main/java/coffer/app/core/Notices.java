package coffer.app.core;

import coffer.vault.VaultException;
import java.util.function.BiConsumer;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;

/** Messages that belong to no form. Any thread may add one. */
public final class Notices {
  /** Shown at the top of the window, until dismissed. */
  public final ObservableList<String> shown = FXCollections.observableArrayList();

  private final BiConsumer<String, String> desktop;
  private final Worker worker;

  public Notices(BiConsumer<String, String> desktop, Worker worker) {
    this.desktop = desktop;
    this.worker = worker;
  }

  public void show(String text) {
    worker.onUi(
        () -> {
          if (!shown.contains(text)) {
            shown.add(text);
          }
        });
  }

  public void show(VaultException problem) {
    show(problem.getMessage());
  }

  /** A desktop notification, for what happens while the user looks elsewhere. */
  public void announce(String title, String text) {
    worker.start(() -> desktop.accept(title, text));
  }
}
