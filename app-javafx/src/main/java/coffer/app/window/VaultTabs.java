package coffer.app.window;

import atlantafx.base.theme.Styles;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.devices.ComputersPane;
import coffer.app.health.HealthPane;
import coffer.app.history.HistoryPane;
import coffer.app.history.Recent;
import coffer.app.overview.OverviewPane;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.Traffic;
import coffer.app.vaults.VaultKind;
import coffer.app.vaults.VaultModel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javafx.beans.value.ObservableValue;
import javafx.geometry.Pos;
import javafx.scene.AccessibleRole;
import javafx.scene.Node;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.ToggleButton;
import javafx.scene.control.ToggleGroup;
import javafx.scene.layout.HBox;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;

/** A vault that opens here: its status line, over four tabs. Each is built when first chosen. */
final class VaultTabs extends VBox {
  private final VaultMenu menu;
  private final Node unlock;
  private final Recent recent;
  private final ToggleGroup group = new ToggleGroup();
  private final StackPane content = Ui.grow(new StackPane());
  private final Map<Integer, Node> built = new HashMap<>();
  private final Button reveal;

  /** {@code unlock} is what the Overview shows while the vault is locked. */
  VaultTabs(VaultMenu menu, Node unlock, Runnable lock) {
    this.menu = menu;
    this.unlock = unlock;
    VaultModel vault = menu.vault();
    recent = new Recent(vault, menu.services());
    reveal = Ui.styled(Ui.button(Icon.FOLDER, Strings.get("reveal"), vault::reveal), Styles.ACCENT);
    content.setMinSize(0, 0);
    HBox tabs = Ui.styled(new HBox(4), "tabs");
    for (String name :
        List.of(
            Strings.get("tab.overview"),
            Strings.get("tab.history"),
            Strings.get("tab.computers"),
            Strings.get("tab.health"))) {
      int number = tabs.getChildren().size();
      ToggleButton tab = Ui.styled(new ToggleButton(name), "page-tab");
      tab.setAccessibleRole(AccessibleRole.TAB_ITEM);
      tab.setToggleGroup(group);
      tab.setMinWidth(USE_PREF_SIZE);
      tab.setUserData(number);
      tabs.getChildren().add(tab);
    }
    group
        .selectedToggleProperty()
        .subscribe(
            (before, now) -> {
              if (now == null) {
                before.setSelected(true);
              } else {
                content
                    .getChildren()
                    .setAll(built.computeIfAbsent((Integer) now.getUserData(), this::build));
              }
            });
    getChildren().addAll(status(lock), tabs, content);
    group.getToggles().getFirst().setSelected(true);
  }

  /** Counted from zero. */
  void turnTo(int number) {
    ToggleButton tab = (ToggleButton) group.getToggles().get(number);
    tab.setSelected(true);
    tab.requestFocus();
  }

  void focus() {
    if (menu.vault().status().isPresent()) {
      reveal.requestFocus();
    } else {
      group.getToggles().getFirst().setSelected(true);
      getScene().getRoot().applyCss(); // Until then, the scroll pane has not adopted its content.
      Ui.firstControl(unlock).ifPresent(Node::requestFocus);
    }
  }

  private Node status(Runnable lock) {
    VaultModel vault = menu.vault();
    ObservableValue<Boolean> inView = Ui.inView(this);
    StackPane badge = new StackPane();
    Label line = Ui.text("", "title");
    vault
        .safety
        .standing
        .when(inView)
        .subscribe(
            standing -> {
              badge.getChildren().setAll(Badge.of(vault, 22));
              line.setText(standing.line());
            });
    ObservableValue<String> detail =
        vault
            .traffic
            .rates
            .when(inView)
            .flatMap(rates -> vault.kind.map(kind -> detail(kind, rates)));
    Label note = Ui.path("", "note", "small");
    note.textProperty().bind(detail);
    VBox text = Ui.grow(new VBox(line, note));
    text.setAlignment(Pos.CENTER_LEFT);
    text.setMinWidth(0);
    HBox row = Ui.styled(Ui.row(badge, text), "status");
    if (vault.status().isPresent()) {
      row.getChildren().addAll(reveal, Ui.button(Icon.LOCKED, Strings.get("lock"), lock));
    }
    row.setMinHeight(USE_PREF_SIZE);
    return row;
  }

  private String detail(VaultKind kind, List<Traffic.Rate> rates) {
    double written =
        rates.isEmpty() || menu.vault().status().isEmpty() ? 0 : rates.getLast().written();
    return written > 0 ? Strings.get("line.writing", Strings.size(written)) : kind.label();
  }

  private Node build(int number) {
    VaultModel vault = menu.vault();
    Services services = menu.services();
    Sheets sheets = menu.sheets();
    VBox pane =
        switch (number) {
          case 0 -> new OverviewPane(vault, recent, unlock, services, sheets);
          case 1 ->
              vault.status().isPresent()
                  ? new HistoryPane(vault, recent, services, sheets)
                  : locked();
          case 2 -> new ComputersPane(vault, recent, services, sheets);
          default -> new HealthPane(vault, recent, services, sheets);
        };
    ScrollPane scroll = Ui.scrolling(Ui.styled(pane, "tab-body"));
    scroll.setFitToHeight(true);
    return scroll;
  }

  private VBox locked() {
    return Ui.styled(
        new VBox(
            12,
            Ui.badge(Icon.CLOCK, 30, "shut"),
            Ui.text(Strings.get("history.locked"), "lead"),
            Ui.button(Strings.get("history.unlock"), this::focus)),
        "centered");
  }
}
