package coffer.app.locate;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.Choosers;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.mount.MountStatus;
import java.nio.file.Path;
import java.util.Optional;
import javafx.scene.layout.VBox;

/** Asks for a file, and shows its counterpart. */
public final class LocateSheet {
  private LocateSheet() {}

  public static void open(MountStatus status, Services services, Sheets sheets) {
    Path mountPoint = Path.of(status.mountPoint());
    LocateModel model = new LocateModel(Path.of(status.vault()), mountPoint, services);
    Runnable choose =
        () ->
            Choosers.file(sheets, Strings.get("locate.title"), mountPoint)
                .ifPresent(
                    file -> {
                      model.question.set(services.folders().shorten(file));
                      model.submit();
                    });
    Runnable copy = () -> model.answer.get().map(Path::toString).ifPresent(Ui::copy);
    VBox result =
        new VBox(
            12,
            Ui.text(
                model.answer.map(found -> found.map(services.folders()::shorten).orElse("")),
                "word"),
            Ui.row(
                Ui.button(Icon.FOLDER, Strings.get("locate.reveal"), model::reveal),
                Ui.button(Strings.get("locate.copy"), copy)));
    sheets.open(
        new Sheet(Strings.get("locate.title"))
            .body(
                Ui.note(Strings.get("locate.text")),
                Ui.field(
                    Strings.get("locate.file"),
                    Ui.input(model.question),
                    Ui.button(Strings.get("choose"), choose)),
                Ui.when(model.answer.map(Optional::isPresent), Ui.styled(result, "well")))
            .progress(model.progress)
            .alwaysCancellable()
            .closeOnly()
            .primary(Strings.get("locate.submit"), model::submit));
  }
}
