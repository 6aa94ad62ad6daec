package coffer.app.window;

import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.mount.Doctor;
import javafx.geometry.VPos;
import javafx.scene.control.Label;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.Region;

/** The version, and what {@code coffer doctor} finds on this computer. */
final class AboutSheet {
  private AboutSheet() {}

  static void open(Services services, Sheets sheets) {
    Progress progress = new Progress(services);
    GridPane table = Ui.styled(new GridPane(14, 8), "well");
    progress.fetch(
        () -> Doctor.examine(services.home()),
        findings -> {
          for (Doctor.Finding finding : findings) {
            Label subject = Ui.text(finding.subject(), "strong");
            subject.setMinWidth(Region.USE_PREF_SIZE);
            GridPane.setValignment(subject, VPos.TOP);
            String tone = finding.verdict() == Doctor.Verdict.PROBLEM ? "error" : "note";
            table.addRow(
                table.getRowCount(),
                subject,
                Ui.text(services.folders().shorten(finding.text()), tone));
          }
        });
    String version = AboutSheet.class.getPackage().getImplementationVersion();
    sheets.open(
        new Sheet(Strings.get("about.title", String.valueOf(version)))
            .body(Ui.text(Strings.get("about.text")), table)
            .progress(progress)
            .alwaysCancellable()
            .closeOnly());
  }
}
