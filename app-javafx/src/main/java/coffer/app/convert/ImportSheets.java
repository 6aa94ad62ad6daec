package coffer.app.convert;

import coffer.app.core.Folders;
import coffer.app.core.Gauge;
import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.Choosers;
import coffer.app.ui.GaugeBar;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.Access;
import coffer.app.vaults.VaultModel;
import coffer.convert.Outcome;
import coffer.mount.Imports;
import coffer.mount.Text;
import java.nio.file.Path;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** Copies a folder into a vault, and verifies each file. */
public final class ImportSheets {
  private final VaultModel vault;
  private final Services services;
  private final Sheets sheets;
  private final Path source;
  private final Progress progress;
  private final Gauge gauge;

  private ImportSheets(VaultModel vault, Path source, Services services, Sheets sheets) {
    this.vault = vault;
    this.source = source;
    this.services = services;
    this.sheets = sheets;
    progress = new Progress(services);
    gauge = new Gauge(services);
  }

  public static void open(VaultModel vault, Services services, Sheets sheets) {
    Choosers.folder(sheets, Strings.get("import.choose"), services.folders().home())
        .ifPresent(source -> new ImportSheets(vault, source, services, sheets).ask());
  }

  private void ask() {
    StringProperty target = new SimpleStringProperty(Folders.nameOf(source));
    sheets.open(
        new Sheet(title())
            .body(
                Ui.text(Strings.get("import.text", services.folders().shorten(source))),
                Ui.field(Strings.get("import.target"), Ui.input(target)),
                Ui.when(progress.busy, new GaugeBar(gauge)))
            .progress(progress)
            .alwaysCancellable()
            .primary(Strings.get("import.submit"), () -> start(target.get().strip())),
        gauge::cancel);
  }

  private void start(String target) {
    Path folder = vault.path();
    progress.fetch(
        () ->
            gauge.follow(
                meter ->
                    Imports.run(
                        source,
                        folder,
                        "/" + target,
                        services.home(),
                        Access.WHILE_UNLOCKED,
                        meter)),
        outcome -> {
          if (!gauge.isCancelled()) {
            sheets.turnTo(result(outcome));
          }
        });
  }

  private Sheet result(Outcome outcome) {
    String advice = Strings.get(outcome.isComplete() ? "import.complete" : "import.incomplete");
    return ConvertSheets.result(title(), outcome, vault.name(), advice);
  }

  private String title() {
    return Strings.get("import.title", Text.printable(Folders.nameOf(source)));
  }
}
