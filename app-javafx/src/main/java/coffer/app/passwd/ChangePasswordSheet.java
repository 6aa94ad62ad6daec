package coffer.app.passwd;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.password.NewPasswordForm;
import coffer.app.password.SecretField;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;

/** Asks for the current password and a new one. */
public final class ChangePasswordSheet {
  private ChangePasswordSheet() {}

  public static void open(VaultModel vault, Services services, Sheets sheets) {
    ChangePasswordModel model = new ChangePasswordModel(vault, services);
    sheets.open(
        new Sheet(Strings.get("passwd.title", vault.name()))
            .body(
                Ui.note(
                    Strings.get(
                        vault.kind.get().isSealed() ? "passwd.sealed" : "passwd.cryptomator")),
                Ui.field(Strings.get("passwd.current"), new SecretField(model.current)),
                new NewPasswordForm(model.next, Strings.get("password.new")))
            .progress(model.progress)
            .primary(Strings.get("passwd.submit"), () -> model.submit(sheets::close)),
        model::close);
  }
}
