package coffer.app.window;

import coffer.app.alerts.AlertRow;
import coffer.app.core.Strings;
import coffer.app.health.HealthSheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.fs.Alert;
import coffer.mount.MountStatus;
import java.util.List;
import javafx.beans.binding.Bindings;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.control.Label;
import javafx.scene.layout.VBox;

/** The alerts that stand for an unlocked vault. It takes no room while there are none. */
final class AlertList extends VBox {
  private static final int SHOWN = 5;

  private final VaultMenu menu;
  private final Node check;
  private List<Alert> shown = List.of();

  AlertList(VaultMenu menu, ObservableValue<Boolean> inView) {
    super(12);
    this.menu = menu;
    VaultModel vault = menu.vault();
    check = Ui.link(Strings.get("alerts.check"), menu.opening(HealthSheets::open));
    getStyleClass().addAll("panel", "alarming");
    Ui.when(Bindings.isNotEmpty(getChildren()), this);
    vault
        .state
        .map(_ -> vault.status().map(MountStatus::alerts).orElse(List.of()))
        .when(inView)
        .subscribe(this::show);
  }

  private void show(List<Alert> alerts) {
    if (alerts.equals(shown)) { // Or its buttons would lose the focus with every look.
      return;
    }
    shown = alerts;
    getChildren().clear();
    if (!alerts.isEmpty()) {
      Label title = Ui.text(Strings.get("alerts.title", alerts.size()), "strong");
      getChildren().add(Ui.row(title, Ui.spacer(), check));
      alerts.stream()
          .limit(SHOWN)
          .map(alert -> AlertRow.of(alert, menu.vault(), menu.services(), menu.sheets()))
          .forEach(getChildren()::add);
    }
  }
}
