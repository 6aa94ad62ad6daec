package coffer.app.history;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.Flow;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.fs.History;
import javafx.scene.layout.VBox;

/** How much of the history is kept, and the way back from an alert. */
public final class VersionsSheets extends Flow<VersionsModel> {
  private VersionsSheets(VaultModel vault, Services services, Sheets sheets) {
    super(vault, services, sheets, new VersionsModel(vault, "", services));
  }

  /** The History tab, for a caller that has no vault's page. */
  public static void open(VaultModel vault, Services services, Sheets sheets) {
    sheets.open(
        new Sheet(Strings.get("versions.title", vault.name()))
            .body(new HistoryPane(vault, new Recent(vault, services), services, sheets))
            .closeOnly());
    sheets.closeWhen(vault.locked());
  }

  /** For a plain path that was changed from outside. */
  public static void afterAlert(VaultModel vault, String path, Services services, Sheets sheets) {
    RestoreSheets.open(
        Strings.get("mine.title"),
        Recipes.myVersion(vault, path, services),
        vault,
        services,
        sheets);
  }

  public static void quota(VaultModel vault, Services services, Sheets sheets) {
    sheets.open(new VersionsSheets(vault, services, sheets).limits());
  }

  private Sheet limits() {
    VBox fields =
        new VBox(
            14,
            Ui.check(Strings.get("quota.on"), model.keeping),
            Ui.row(
                Ui.grow(Ui.field(Strings.get("quota.days"), Ui.input(model.days))),
                Ui.grow(Ui.field(Strings.get("quota.size"), Ui.input(model.gigabytes)))));
    fields.disableProperty().bind(model.listing.isNull());
    return new Sheet(Strings.get("quota.title"))
        .body(
            Ui.text(model.listing.map(VersionsSheets::usage).orElse("")),
            fields,
            Ui.note(Strings.get("quota.text")))
        .progress(model.progress)
        .aside(Ui.button(Strings.get("purge"), () -> sheets.turnTo(purge())))
        .primary(Strings.get("options.save"), () -> model.saveQuota(sheets::close));
  }

  private Sheet purge() {
    model.progress.error.set("");
    return new Sheet(Strings.get("purge.title"))
        .body(Ui.text(Strings.get("purge.text")))
        .progress(model.progress)
        .primary(Strings.get("purge.submit"), () -> model.purge(sheets::close))
        .focusOnCancel();
  }

  private static String usage(History.Listing listing) {
    History.Quota quota = listing.quota();
    String used = Strings.size(listing.usedBytes());
    return quota.on()
        ? Strings.get(
            listing.remote() ? "versions.remote" : "versions.usage",
            used,
            Strings.size(quota.bytes()),
            quota.days())
        : Strings.get("versions.off", used);
  }
}
