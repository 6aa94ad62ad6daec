package coffer.app.alerts;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.Findings;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.AccessField;
import coffer.app.vaults.VaultModel;

/** Asks whether it really was the user who put something back. */
public final class AcceptSheet {
  private AcceptSheet() {}

  /** The path is plain, and {@code /} for the whole vault. */
  public static void open(VaultModel vault, String path, Services services, Sheets sheets) {
    AcceptModel model = new AcceptModel(vault, path, services);
    Sheet sheet =
        vault.kind.get().secondCopy()
            ? new Sheet(Strings.get("copy.title")).body(Ui.text(Strings.get("copy.text")))
            : new Sheet(Strings.get("accept.title"))
                .body(
                    Ui.path(path.equals("/") ? vault.name() : Findings.shown(path), "strong"),
                    Ui.text(
                        path.equals("/") ? Strings.get("accept.all") : Strings.get("accept.text")),
                    Ui.caution(Strings.get("accept.risk")));
    int alerts = vault.status().map(status -> status.alerts().size()).orElse(0);
    if (path.equals("/") && alerts > 1) {
      sheet.body(Ui.text(Strings.get("accept.others", alerts), "strong"));
    }
    show(sheet, model, sheets);
    sheets.closeWhen(vault.locked());
  }

  static void forWitness(VaultModel vault, Services services, Sheets sheets) {
    Sheet sheet =
        new Sheet(Strings.get("witness.goOn.title"))
            .body(
                Ui.text(Strings.get("witness.goOn.text")),
                Ui.caution(Strings.get("witness.goOn.risk")));
    show(sheet, new AcceptModel(vault, "/", services), sheets);
  }

  static void forWorkOf(VaultModel vault, String device, Services services, Sheets sheets) {
    Sheet sheet =
        new Sheet(Strings.get("work.title"))
            .body(Ui.text(Strings.get("work.text")), Ui.caution(Strings.get("work.risk")));
    show(sheet, new AcceptModel(vault, "/", device, services), sheets);
  }

  private static void show(Sheet sheet, AcceptModel model, Sheets sheets) {
    sheets.open(
        sheet
            .body(new AccessField(model.access))
            .progress(model.progress)
            .primary(Strings.get("accept.submit"), () -> model.submit(sheets::close))
            .focusOnCancel(),
        model::close);
  }
}
