package coffer.app.window;

import coffer.app.core.Strings;
import coffer.app.ui.Icon;
import coffer.app.ui.Logo;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultList;
import coffer.app.vaults.VaultModel;
import coffer.mount.Contents;
import java.text.Collator;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import javafx.application.Platform;
import javafx.beans.binding.Bindings;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.beans.value.ObservableValue;
import javafx.collections.ObservableList;
import javafx.geometry.Pos;
import javafx.scene.control.Label;
import javafx.scene.control.ListCell;
import javafx.scene.control.ListView;
import javafx.scene.control.MenuButton;
import javafx.scene.control.TextField;
import javafx.scene.input.KeyCode;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/** The list of vaults, with the ways to add one. */
final class Sidebar extends VBox {
  private static final int SEARCHED_FROM = 5;

  private final ListView<VaultModel> list;
  private final StringProperty words = new SimpleStringProperty("");

  Sidebar(VaultList vaults, MenuButton menu, Runnable create, Runnable open, Runnable enter) {
    getStyleClass().add("sidebar");
    list = Ui.grow(new ListView<>());
    Runnable arrange = () -> arrange(vaults);
    arrange.run();
    vaults.all.subscribe(arrange);
    vaults.sortedByName.subscribe((_, _) -> arrange.run());
    words.subscribe((_, _) -> arrange.run());
    TextField search =
        Ui.when(
            Bindings.size(vaults.all).greaterThanOrEqualTo(SEARCHED_FROM).or(words.isNotEmpty()),
            Ui.search(Strings.get("sidebar.search"), words));
    search.setOnAction(
        _ -> {
          Predicate<String> wanted = Contents.matching(words.get());
          list.getItems().stream()
              .filter(vault -> wanted.test(vault.name()))
              .findFirst()
              .ifPresent(
                  vault -> {
                    select(vault);
                    enter.run();
                  });
        });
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
            search,
            list,
            actions);
  }

  ObservableValue<VaultModel> selected() {
    return list.getSelectionModel().selectedItemProperty();
  }

  void select(VaultModel vault) {
    words.set("");
    list.getSelectionModel().select(vault);
    list.scrollTo(vault);
  }

  /** The chosen vault stays listed, so that its page does not change under a search. */
  private void arrange(VaultList vaults) {
    VaultModel chosen = selected().getValue();
    Predicate<String> wanted = Contents.matching(words.get());
    List<VaultModel> shown = new ArrayList<>(vaults.all);
    shown.removeIf(vault -> !vault.equals(chosen) && !wanted.test(vault.name()));
    if (vaults.sortedByName.get()) {
      shown.sort(Comparator.comparing(VaultModel::name, Collator.getInstance()));
    }
    ObservableList<VaultModel> items = list.getItems();
    // The others move around the chosen one, which is never taken out.
    if (!items.equals(shown)) {
      items.removeIf(vault -> !vault.equals(chosen) || !shown.contains(vault));
      int at = items.isEmpty() ? -1 : shown.indexOf(chosen);
      items.addAll(0, shown.subList(0, Math.max(0, at)));
      items.addAll(shown.subList(at + 1, shown.size()));
    }
    list.refresh();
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
      String state = vault.safety.standing.get().line();
      Label line = Ui.text(state, "state");
      VBox text = new VBox(1, Ui.path(vault.name(), "strong"), line);
      text.setAlignment(Pos.CENTER_LEFT);
      setGraphic(Ui.styled(Ui.row(Badge.of(vault, 20), text), Badge.tone(vault)));
      setAccessibleText(String.join(", ", vault.name(), state));
    }
  }
}
