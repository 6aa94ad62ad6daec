package coffer.app.window;

import coffer.app.core.Strings;
import coffer.app.ui.Icon;
import coffer.app.ui.Logo;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultList;
import coffer.app.vaults.VaultModel;
import javafx.application.Platform;
import javafx.beans.value.ObservableValue;
import javafx.geometry.Pos;
import javafx.scene.control.Label;
import javafx.scene.control.ListCell;
import javafx.scene.control.ListView;
import javafx.scene.control.MenuButton;
import javafx.scene.input.KeyCode;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/** The list of vaults, with the ways to add one. */
final class Sidebar extends VBox {
  private final ListView<VaultModel> list;

  Sidebar(VaultList vaults, MenuButton menu, Runnable create, Runnable open, Runnable enter) {
    getStyleClass().add("sidebar");
    list = Ui.grow(new ListView<>(vaults.all));
    list.setAccessibleText(Strings.get("vaults"));
    list.setCellFactory(_ -> new Row());
    list.setOnMouseClicked(_ -> enter.run());
    list.setOnKeyPressed(
        key -> {
          if (key.getCode() == KeyCode.ENTER) {
            enter.run();
          }
        });
    selectSomething();
    vaults.all.subscribe(() -> Platform.runLater(this::selectSomething));
    selected().subscribe(() -> Platform.runLater(this::selectSomething));
    HBox actions =
        Ui.row(
            Ui.button(Icon.PLUS, Strings.get("sidebar.create"), create),
            Ui.button(Icon.FOLDER, Strings.get("sidebar.open"), open));
    actions
        .getChildren()
        .forEach(button -> ((Region) Ui.grow(button)).setMaxWidth(Double.MAX_VALUE));
    getChildren()
        .addAll(
            Ui.styled(
                Ui.row(Logo.node(28), Ui.text("Coffer", "title"), Ui.spacer(), menu), "brand"),
            list,
            actions);
  }

  ObservableValue<VaultModel> selected() {
    return list.getSelectionModel().selectedItemProperty();
  }

  void select(VaultModel vault) {
    list.getSelectionModel().select(vault);
    list.scrollTo(vault);
  }

  private void selectSomething() {
    if (selected().getValue() == null) {
      list.getSelectionModel().selectFirst();
    }
  }

  private static final class Row extends ListCell<VaultModel> {
    Row() {
      setPrefWidth(0); // As wide as the list, however long the name.
    }

    @Override
    protected void updateItem(@Nullable VaultModel vault, boolean empty) {
      super.updateItem(vault, empty);
      if (vault == null) {
        setGraphic(null);
        setAccessibleText(null);
        return;
      }
      String state = vault.stateLabel.get();
      String kind = vault.kind.get().label();
      VBox text =
          new VBox(
              1,
              Ui.styled(new Label(vault.name()), "strong"),
              Ui.styled(new Label(state), "state"));
      text.setAlignment(Pos.CENTER_LEFT);
      if (!kind.isEmpty()) {
        text.getChildren().add(Ui.styled(new Label(kind), "note", "small"));
      }
      setGraphic(
          Ui.styled(Ui.row(Badge.of(vault.state.get(), 20), text), Badge.tone(vault.state.get())));
      setAccessibleText(String.join(", ", vault.name(), state, kind));
    }
  }
}
