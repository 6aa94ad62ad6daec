package coffer.app.devices;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.history.Recent;
import coffer.app.key.RecoveryKeySheets;
import coffer.app.passwd.ChangePasswordSheet;
import coffer.app.protection.ProtectSheet;
import coffer.app.protection.ProtectionChoice;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.app.witness.WitnessSheets;
import coffer.fs.WitnessState;
import java.util.List;
import java.util.Optional;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.layout.VBox;

/** Who can open a vault, and what it takes: the password, the protection and the recovery key. */
public final class ComputersPane extends VBox {
  public ComputersPane(VaultModel vault, Recent recent, Services services, Sheets sheets) {
    super(12);
    boolean sealed = vault.kind.get().isSealed();
    VBox keys = Ui.styled(new VBox(12), "panel");
    if (sealed) {
      Runnable protect =
          () ->
              vault
                  .kind
                  .get()
                  .protection()
                  .ifPresent(now -> ProtectSheet.open(vault, now, services, sheets));
      ObservableValue<String> guard =
          vault
              .kind
              .when(Ui.inView(this))
              .map(
                  kind ->
                      kind.inUse()
                          .or(kind::protection)
                          .map(
                              now ->
                                  ProtectionChoice.name(now) + ". " + ProtectionChoice.explain(now))
                          .orElse(""));
      keys.getChildren()
          .add(row(Icon.LOCKED, Strings.get("protection"), guard, Strings.get("protect"), protect));
      getChildren().add(new MemberList(vault, recent.changes, services, sheets));
      Ui.whileInView(this, recent::tick);
    } else {
      getChildren().add(Ui.styled(new VBox(Ui.text(Strings.get("devices.cryptomator"))), "well"));
    }
    keys.getChildren()
        .addAll(
            row(
                Icon.KEY,
                Strings.get("activity.key"),
                new SimpleStringProperty(Strings.get("devices.keyText")),
                Strings.get(sealed ? "newKey" : "showKey"),
                () -> RecoveryKeySheets.open(vault, services, sheets)),
            row(
                Icon.EDIT,
                Strings.get("password.label"),
                new SimpleStringProperty(
                    Strings.get(sealed ? "devices.ownPassword" : "devices.onePassword")),
                Strings.get("passwd"),
                () -> ChangePasswordSheet.open(vault, services, sheets)));
    if (sealed) {
      keys.getChildren().addAll(witness(vault, services, sheets));
    }
    getChildren().add(keys);
  }

  private List<Node> witness(VaultModel vault, Services services, Sheets sheets) {
    ObservableValue<Optional<WitnessState>> state = vault.safety.witness.when(Ui.inView(this));
    ObservableValue<Boolean> needed = vault.safety.needsWitness.when(Ui.inView(this));
    Runnable open = () -> WitnessSheets.open(vault, services, sheets);
    return List.of(
        Ui.when(
            state.map(Optional::isEmpty),
            row(
                Icon.EYE,
                Strings.get("witness"),
                new SimpleStringProperty(Strings.get("witness.none")),
                Strings.get("witness.add"),
                open)),
        Ui.when(
            state.map(Optional::isPresent),
            row(
                Icon.EYE,
                Strings.get("witness"),
                state.map(now -> now.map(ComputersPane::describe).orElse("")),
                Strings.get("witness.change"),
                open)),
        Ui.when(
            state.flatMap(now -> needed.map(is -> now.isPresent() && !is)),
            row(
                Icon.UNLOCKED,
                Strings.get("needed"),
                new SimpleStringProperty(Strings.get("needed.no")),
                Strings.get("needed.on"),
                () -> WitnessSheets.require(vault, services, sheets))),
        Ui.when(
            needed,
            row(
                Icon.UNLOCKED,
                Strings.get("needed"),
                new SimpleStringProperty(Strings.get("needed.yes")),
                Strings.get("needed.off"),
                () -> WitnessSheets.stopRequiring(vault, services, sheets))));
  }

  private static String describe(WitnessState state) {
    return state.strict() ? Strings.get("witness.at.strict", state.url()) : state.url();
  }

  private static Node row(
      Icon icon, String title, ObservableValue<String> text, String action, Runnable run) {
    return Ui.row(
        icon.node(),
        Ui.grow(new VBox(1, Ui.text(title, "strong"), Ui.text(text, "note"))),
        Ui.small(action, run));
  }
}
