package coffer.app.key;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.password.SecretField;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.sgx.Member;

/** The steps of replacing a recovery key, or of showing one again. */
public final class RecoveryKeySheets {
  private RecoveryKeySheets() {}

  public static void open(VaultModel vault, Services services, Sheets sheets) {
    RecoveryKeyModel model = new RecoveryKeyModel(vault, services);
    sheets.open(password(vault, model, services).progress(model.progress), model::close);
    model.step.subscribe(
        (_, step) -> {
          model.progress.error.set("");
          switch (step) {
            case KEY -> sheets.turnTo(key(model, services).progress(model.progress));
            case CONFIRM -> sheets.turnTo(confirm(model).progress(model.progress));
            case PASSWORD, OVER -> sheets.close();
          }
        });
  }

  private static Sheet password(VaultModel vault, RecoveryKeyModel model, Services services) {
    Sheet sheet =
        model.replaces
            ? new Sheet(Strings.get("newKey.title", vault.name()))
                .body(
                    Ui.text(Strings.get("newKey.text")),
                    Ui.note(Strings.get("newKey.limit")),
                    RosterNotes.beforeNewKey(
                        vault.path(), member -> member.role() == Member.Role.DEVICE, services))
            : new Sheet(Strings.get("showKey.title", vault.name()))
                .body(Ui.text(Strings.get("showKey.text")));
    return sheet
        .body(Ui.field(Strings.get("password.label"), new SecretField(model.password)))
        .primary(Strings.get("next"), model::next);
  }

  private static Sheet key(RecoveryKeyModel model, Services services) {
    Sheet sheet = KeySheets.show(model.key(), services);
    return model.replaces ? sheet.primary(Strings.get("next"), model::next) : sheet.closeOnly();
  }

  private static Sheet confirm(RecoveryKeyModel model) {
    return KeySheets.confirm(model.key())
        .aside(Ui.button(Strings.get("back"), () -> model.step.set(RecoveryKeyModel.Step.KEY)))
        .primary(Strings.get("newKey.submit"), model::next);
  }
}
