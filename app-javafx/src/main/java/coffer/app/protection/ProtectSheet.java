package coffer.app.protection;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.password.SecretField;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.sgx.Protection;
import javafx.beans.value.ObservableValue;
import javafx.scene.layout.VBox;

/** Says what guards a vault's keys on this computer, and offers what else could. */
public final class ProtectSheet {
  private ProtectSheet() {}

  public static void open(VaultModel vault, Protection current, Services services, Sheets sheets) {
    ProtectModel model = new ProtectModel(vault, current, services);
    Protection inUse = model.inUse().orElse(current);
    VBox now =
        new VBox(
            4,
            Ui.text(Strings.get("protect.now", ProtectionChoice.name(inUse)), "strong"),
            Ui.text(ProtectionChoice.explain(inUse)),
            Ui.note(Strings.get("protect.limits")));
    if (inUse != current) {
      now.getChildren()
          .add(2, Ui.text(Strings.get("protect.next", ProtectionChoice.name(current)), "strong"));
    }
    ObservableValue<Boolean> differs = model.choice.chosen.map(to -> to != current).orElse(false);
    sheets.open(
        new Sheet(Strings.get("protect.title", vault.name()))
            .body(
                Ui.styled(now, "well"),
                new ProtectionPicker(model.choice, Strings.get("protect.to"), current),
                Ui.when(
                    differs,
                    Ui.field(Strings.get("password.label"), new SecretField(model.password))))
            .progress(model.progress)
            .closeOnly()
            .primary(Strings.get("protect.submit"), () -> model.submit(sheets::close), differs),
        model::close);
  }
}
