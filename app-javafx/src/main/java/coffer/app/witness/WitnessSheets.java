package coffer.app.witness;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.password.SecretField;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import javafx.scene.Node;
import javafx.scene.layout.VBox;

/** The forms that give a vault a witness, and make this computer need it. */
public final class WitnessSheets {
  private WitnessSheets() {}

  public static void open(VaultModel vault, Services services, Sheets sheets) {
    WitnessModel model = new WitnessModel(vault, services);
    Sheet sheet =
        new Sheet(Strings.get("witness.title", vault.name()))
            .body(
                Ui.text(Strings.get("witness.about")),
                Ui.field(Strings.get("witness.url"), Ui.input(model.url)),
                Ui.field(Strings.get("witness.key"), Ui.input(model.key)),
                Ui.when(
                    model.fetched.isNotEmpty(),
                    new VBox(
                        6,
                        Ui.caution(Strings.get("witness.compare")),
                        Ui.text(model.fetched, "word", "small"))),
                Ui.field(Strings.get("witness.invitation"), Ui.input(model.invitation)),
                Ui.check(Strings.get("witness.strict"), model.strict),
                Ui.when(model.strict, Ui.note(Strings.get("witness.strict.text"))),
                password(model))
            .progress(model.progress)
            .primary(Strings.get("witness.save"), () -> model.save(sheets::close));
    if (vault.safety.witness.get().isPresent()) {
      sheet.aside(Ui.button(Strings.get("witness.off"), () -> model.turnOff(sheets::close)));
    }
    sheets.open(sheet, model::close);
  }

  public static void require(VaultModel vault, Services services, Sheets sheets) {
    WitnessModel model = new WitnessModel(vault, services);
    sheets.open(
        new Sheet(Strings.get("needed.title"))
            .body(
                Ui.text(Strings.get("needed.gain")),
                Ui.caution(Strings.get("needed.loss")),
                Ui.note(Strings.get("needed.newKeys")),
                password(model))
            .progress(model.progress)
            .primary(Strings.get("needed.submit"), () -> model.require(sheets::close)),
        model::close);
  }

  public static void stopRequiring(VaultModel vault, Services services, Sheets sheets) {
    WitnessModel model = new WitnessModel(vault, services);
    sheets.open(
        new Sheet(Strings.get("needed.off.title"))
            .body(Ui.text(Strings.get("needed.off.text")), password(model))
            .progress(model.progress)
            .primary(Strings.get("needed.off.submit"), () -> model.stopRequiring(sheets::close)),
        model::close);
  }

  private static Node password(WitnessModel model) {
    return Ui.field(Strings.get("password.label"), new SecretField(model.password));
  }
}
