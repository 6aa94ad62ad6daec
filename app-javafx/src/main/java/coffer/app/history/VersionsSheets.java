package coffer.app.history;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.Flow;
import coffer.app.ui.Findings;
import coffer.app.ui.SearchList;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.fs.History;
import coffer.vault.VaultException;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;

/** Old versions and deleted files, with Restore, and how much of them is kept. */
public final class VersionsSheets extends Flow<VersionsModel> {
  private VersionsSheets(VaultModel vault, String words, Services services, Sheets sheets) {
    super(vault, services, sheets, new VersionsModel(vault, words, services));
  }

  public static void open(VaultModel vault, Services services, Sheets sheets) {
    sheets.open(new VersionsSheets(vault, "", services, sheets).list());
  }

  /** For a plain path that was changed from outside, and so with no version kept of that. */
  public static void afterAlert(VaultModel vault, String path, Services services, Sheets sheets) {
    Sheet list =
        new VersionsSheets(vault, path.replaceFirst("^\\??/", ""), services, sheets).list();
    sheets.open(list.lead(Ui.caution(Strings.get("versions.newest"))));
  }

  private Sheet list() {
    String title = Strings.get("versions.title", vault.name());
    SearchList<History.Version> found =
        new SearchList<>(
            model.search,
            title,
            VersionsSheets::line,
            model.listing.map(_ -> Strings.get("versions.none")).orElse(""),
            Ui.check(Strings.get("versions.deletedOnly"), model.deletedOnly));
    ObservableValue<History.Version> chosen = found.list.getSelectionModel().selectedItemProperty();
    Node undo =
        Ui.when(model.undo.isNotNull(), Ui.button(Strings.get("versions.undo"), model::undo));
    undo.disableProperty().bind(model.progress.busy);
    Runnable restore =
        () -> {
          if (chosen.getValue() == null) {
            model.progress.fail(new VaultException(Strings.get("versions.choose")));
          } else {
            model.restore(chosen.getValue());
          }
        };
    return new Sheet(title)
        .body(
            found,
            Ui.when(
                model.result.isNotEmpty(), Ui.row(Ui.grow(Ui.text(model.result, "good")), undo)),
            Ui.text(model.listing.map(VersionsSheets::usage).orElse(""), "note"))
        .progress(model.progress)
        .closeOnly()
        .aside(Ui.button(Strings.get("quota"), () -> turnTo(quota())))
        .primary(Strings.get("versions.restore"), restore);
  }

  private Sheet quota() {
    return new Sheet(Strings.get("quota.title"))
        .body(
            Ui.check(Strings.get("quota.on"), model.keeping),
            Ui.row(
                Ui.grow(Ui.field(Strings.get("quota.days"), Ui.input(model.days))),
                Ui.grow(Ui.field(Strings.get("quota.size"), Ui.input(model.gigabytes)))),
            Ui.note(Strings.get("quota.text")),
            Ui.button(Strings.get("purge"), () -> turnTo(purge())))
        .progress(model.progress)
        .aside(Ui.button(Strings.get("back"), () -> turnTo(list())))
        .primary(Strings.get("options.save"), () -> model.saveQuota(() -> turnTo(list())));
  }

  private Sheet purge() {
    return new Sheet(Strings.get("purge.title"))
        .body(Ui.text(Strings.get("purge.text")))
        .progress(model.progress)
        .primary(Strings.get("purge.submit"), () -> model.purge(() -> turnTo(list())))
        .focusOnCancel();
  }

  private void turnTo(Sheet sheet) {
    model.progress.error.set("");
    sheets.turnTo(sheet);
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

  private static SearchList.Line line(History.Version version) {
    String size = Strings.size(version.size());
    String detail =
        version.problem() != null
            ? Strings.get("versions.failed", version.problem())
            : version.deleted()
                ? Strings.get("versions.deleted", size)
                : Strings.get("versions.version", version.number(), size);
    return new SearchList.Line(
        Findings.shown(version.path()), detail, History.instant(version.until()));
  }
}
