package coffer.app.history;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.internal.Flow;
import coffer.app.ui.Findings;
import coffer.app.ui.GaugeBar;
import coffer.app.ui.Icon;
import coffer.app.ui.Rows;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.mount.Text;
import javafx.beans.property.SimpleStringProperty;
import javafx.scene.Node;
import javafx.scene.control.ListView;

/** Shows what a restore will change, then its progress, then how it went. */
public final class RestoreSheets extends Flow<RestoreModel> {
  private final String title;

  private RestoreSheets(
      String title, Restoration.Recipe recipe, VaultModel vault, Services services, Sheets sheets) {
    super(vault, services, sheets, new RestoreModel(vault, recipe, services));
    this.title = title;
  }

  public static void open(
      String title, Restoration.Recipe recipe, VaultModel vault, Services services, Sheets sheets) {
    RestoreSheets flow = new RestoreSheets(title, recipe, vault, services, sheets);
    sheets.open(flow.sheet(), flow.model::close);
    sheets.closeWhen(vault.locked());
    flow.model.stage.subscribe((_, _) -> sheets.turnTo(flow.sheet()));
  }

  private Sheet sheet() {
    return switch (model.stage.get()) {
      case PLANNING, RUNNING -> {
        Sheet sheet =
            new Sheet(title)
                .body(Ui.when(model.progress.busy, new GaugeBar(model.gauge)))
                .progress(model.progress)
                .alwaysCancellable();
        model.progress.error.subscribe(
            error -> {
              if (!error.isEmpty()) {
                sheet.closeOnly();
              }
            });
        yield sheet;
      }
      case PREVIEW -> preview();
      case DONE -> done(model.result());
    };
  }

  private Sheet preview() {
    Sheet sheet =
        new Sheet(title).body(Ui.text(model.summary(), "strong")).body(steps()).focusOnMain();
    if (!model.changesAnything()) {
      return sheet.closeOnly();
    }
    return sheet
        .body(
            model.hasRoom()
                ? Ui.note((model.note() + " " + Strings.get("restore.kept")).strip())
                : Ui.caution((model.note() + " " + Strings.get("restore.forGood")).strip()))
        .primary(Strings.get("restore.submit"), model::run);
  }

  private Sheet done(Restoration.Result result) {
    boolean whole = result.failures().isEmpty();
    String verdict = Strings.get(whole ? "restore.done" : "restore.partly");
    Sheet sheet =
        new Sheet(title)
            .body(
                Ui.verdict(
                    whole,
                    verdict,
                    Strings.get(
                        "restore.counts", result.written(), result.removed(), result.moved())))
            .body(steps());
    if (result.incomplete()) {
      sheet.body(Ui.caution(Strings.get("restore.incomplete")));
    }
    if (!result.undo().isEmpty() && result.written() + result.removed() > 0) {
      sheet.aside(
          Ui.button(
              Strings.get("restore.undo"),
              () ->
                  open(
                      Strings.get("restore.undo.title"),
                      Recipes.of(result.undo()),
                      vault,
                      services,
                      sheets)));
    }
    return sheet.closeOnly().focusOnMain();
  }

  private Node[] steps() {
    if (model.steps.isEmpty()) {
      return new Node[0];
    }
    ListView<Restoration.Step> list =
        Rows.of(
            model.steps,
            Strings.get("restore.list"),
            RestoreSheets::line,
            new SimpleStringProperty(""));
    list.setMinHeight(0);
    list.setPrefHeight(Math.min(model.steps.size(), 6) * list.getFixedCellSize() + 4);
    Restoration.Step first = model.steps.getFirst();
    // A row has no room for all of the cause.
    return first.effect() == Restoration.Effect.FAILS
        ? new Node[] {list, Ui.details(Words.plain(first.detail()))}
        : new Node[] {list};
  }

  private static Rows.Line line(Restoration.Step step) {
    String path = Findings.shown(step.path());
    return switch (step.effect()) {
      case WRITTEN -> new Rows.Line(Icon.CLOCK, path, Strings.get("restore.written"), "", "shut");
      case REPLACED ->
          new Rows.Line(Icon.EDIT, path, Strings.get("restore.replaced"), "", "trouble");
      case REMOVED ->
          new Rows.Line(Icon.TRASH, path, Strings.get("restore.removed"), "", "trouble");
      case MOVED ->
          new Rows.Line(
              Icon.RIGHT,
              path,
              Strings.get("restore.moved", Findings.shown(step.detail())),
              "",
              "shut");
      case FAILS ->
          new Rows.Line(
              Icon.WARNING,
              path,
              Words.isTechnical(step.detail())
                  ? Strings.get("restore.fails")
                  : Strings.get("versions.failed", Text.printable(Words.plain(step.detail()))),
              "",
              "trouble");
    };
  }
}
