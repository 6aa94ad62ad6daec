package coffer.app.devices;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.password.NewPasswordForm;
import coffer.app.protection.ProtectionPicker;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.sgx.Protection;

/** Asks what to call this computer, and for its password. */
public final class JoinSheet {
  private JoinSheet() {}

  public static void open(VaultModel vault, Services services, Sheets sheets) {
    JoinModel model = new JoinModel(vault, services);
    sheets.open(
        new Sheet(Strings.get("join.title", vault.name()))
            .body(
                Ui.field(Strings.get("join.name"), Ui.input(model.name)),
                new NewPasswordForm(model.password, Strings.get("recover.password")),
                new ProtectionPicker(model.protection),
                Ui.when(
                    model.protection.chosen.map(kind -> kind != Protection.SOFTWARE).orElse(false),
                    Ui.check(Strings.get("join.proves"), model.proves)),
                model.witness.form())
            .progress(model.progress)
            .primary(Strings.get("join.submit"), () -> model.submit(sheets::close)),
        model::close);
  }
}
