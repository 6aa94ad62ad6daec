package coffer.app.conflicts;

import coffer.app.conflicts.ConflictModel.Keep;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.Findings;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.mount.Conflict;
import java.util.List;
import java.util.Objects;
import javafx.geometry.Pos;
import javafx.scene.Node;
import javafx.scene.control.Button;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;

/** Two versions of a file: where each comes from, and the ways to choose. */
public final class ConflictRow {
  private final Conflict conflict;
  private final VaultModel vault;
  private final Services services;
  private final Sheets sheets;

  private ConflictRow(Conflict conflict, VaultModel vault, Services services, Sheets sheets) {
    this.conflict = conflict;
    this.vault = vault;
    this.services = services;
    this.sheets = sheets;
  }

  public static Node of(Conflict conflict, VaultModel vault, Services services, Sheets sheets) {
    return new ConflictRow(conflict, vault, services, sheets).node();
  }

  private Node node() {
    ConflictModel model = new ConflictModel(vault, conflict, services);
    Conflict.Side original = conflict.original();
    String name = Findings.shown(Objects.requireNonNullElse(original, conflict.copy()).path());
    VBox text =
        new VBox(
            4,
            Ui.path(name, "strong"),
            Ui.text(Strings.get(original != null ? "conflict.text" : "conflict.alone")));
    if (original != null) {
      text.getChildren()
          .add(
              side(
                  Strings.get("conflict.first", ConflictModel.origin(original)),
                  Strings.get("conflict.keepFirst"),
                  name,
                  Keep.ORIGINAL));
      text.getChildren()
          .add(
              side(
                  Strings.get("conflict.second", ConflictModel.origin(conflict.copy())),
                  Strings.get("conflict.keepSecond"),
                  name,
                  Keep.COPY));
    }
    HBox ways =
        Ui.row(
            Ui.action(
                Strings.get(original != null ? "conflict.openBoth" : "history.open"),
                name,
                model::open));
    if (vault.isWritable()) {
      Button both =
          Ui.action(
              Strings.get(original != null ? "conflict.keepBoth" : "conflict.keepIt"),
              name,
              () -> model.keep(Keep.BOTH, () -> {}));
      both.disableProperty().bind(model.progress.busy);
      ways.getChildren().add(both);
    }
    text.getChildren().addAll(ways, Ui.error(model.progress.error));
    HBox row = Ui.row(Icon.COPY.node(), Ui.grow(text));
    row.setAlignment(Pos.TOP_LEFT);
    return Ui.styled(row, "trouble");
  }

  private Node side(String origin, String action, String name, Keep keep) {
    HBox row = Ui.styled(Ui.row(Ui.text(origin), Ui.spacer()), "side");
    if (vault.isWritable()) {
      row.getChildren().add(Ui.action(action, name, () -> confirm(name, keep)));
    }
    return row;
  }

  private void confirm(String name, Keep keep) {
    ConflictModel model = new ConflictModel(vault, conflict, services);
    List<Conflict.Side> both =
        List.of(Objects.requireNonNull(conflict.original()), conflict.copy());
    List<Conflict.Side> order = keep == Keep.ORIGINAL ? both : both.reversed();
    VBox fate = new VBox();
    sheets.open(
        new Sheet(Strings.get("conflict.title", name))
            .body(
                Ui.text(
                    Strings.get("conflict.stays", ConflictModel.origin(order.getFirst())),
                    "strong"),
                Ui.text(Strings.get("conflict.goes", ConflictModel.origin(order.getLast()))),
                fate)
            .progress(model.progress)
            .alwaysCancellable()
            .primary(Strings.get("conflict.keepIt"), () -> model.keep(keep, sheets::close))
            .focusOnCancel(),
        model::close);
    sheets.closeWhen(vault.locked());
    model.askHistory(
        order.getLast(),
        kept ->
            fate.getChildren()
                .add(
                    kept
                        ? Ui.note(Strings.get("conflict.history"))
                        : Ui.caution(Strings.get("conflict.forGood"))));
  }
}
