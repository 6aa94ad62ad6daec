package coffer.app.convert;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.create.KindPicker;
import coffer.app.internal.Flow;
import coffer.app.key.KeySheets;
import coffer.app.password.NewPasswordForm;
import coffer.app.password.SecretField;
import coffer.app.ui.Choosers;
import coffer.app.ui.Findings;
import coffer.app.ui.GaugeBar;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.convert.Outcome;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import javafx.scene.Node;

/** The steps of copying a vault into a new one. */
public final class ConvertSheets extends Flow<ConvertModel> {

  private ConvertSheets(VaultModel vault, Services services, Sheets sheets, Consumer<Path> add) {
    super(vault, services, sheets, new ConvertModel(vault, services, add));
  }

  public static void open(VaultModel vault, Services services, Sheets sheets, Consumer<Path> add) {
    ConvertSheets flow = new ConvertSheets(vault, services, sheets, add);
    sheets.open(flow.sheet(), flow.model::close);
    flow.model.step.subscribe((_, _) -> sheets.turnTo(flow.sheet()));
  }

  private Sheet sheet() {
    String next = Strings.get("next");
    return switch (model.step.get()) {
      case PLACE -> form(place(), next);
      case KIND ->
          backAndForth(
              new Sheet(Strings.get("convert.kind"))
                  .body(new KindPicker(model.mode, model.protection)),
              next);
      case PASSWORDS ->
          backAndForth(passwords(), model.isResumed() ? Strings.get("convert.resume") : next);
      case KEY -> form(KeySheets.show(model.key(), services), next);
      case CONFIRM -> backAndForth(KeySheets.confirm(model.key()), Strings.get("convert.submit"));
      case COPYING ->
          new Sheet(Strings.get("convert.running", vault.name()))
              .body(new GaugeBar(model.gauge), Ui.note(Strings.get("convert.running.text")));
      case DONE ->
          result(
              Strings.get("convert.title", vault.name()),
              model.outcome(),
              services.folders().shorten(model.target()),
              Strings.get(
                  model.outcome().isComplete()
                      ? "convert.complete.text"
                      : "convert.incomplete.text"));
      case FAILED -> new Sheet(Strings.get("convert.failed")).progress(model.progress).closeOnly();
    };
  }

  private Sheet form(Sheet sheet, String action) {
    return sheet.progress(model.progress).primary(action, model::next);
  }

  private Sheet backAndForth(Sheet sheet, String action) {
    return form(sheet.aside(Ui.button(Strings.get("back"), model::back)), action);
  }

  private Sheet place() {

    return new Sheet(Strings.get("convert.title", vault.name()))
        .body(
            Ui.text(Strings.get("convert.text")),
            Choosers.folderField(Strings.get("convert.folder"), model.folder, services.folders()),
            Ui.note(Strings.get("convert.folder.text")));
  }

  private Sheet passwords() {
    Node old = Ui.field(Strings.get("convert.old", vault.name()), new SecretField(model.current));
    String label = Strings.get("convert.new");
    return model.isResumed()
        ? new Sheet(Strings.get("convert.resume.title"))
            .body(
                Ui.text(Strings.get("convert.resume.text")),
                old,
                Ui.field(label, new SecretField(model.next.first)))
        : new Sheet(Strings.get("convert.passwords"))
            .body(old, new NewPasswordForm(model.next, label));
  }

  /** Of an import too. */
  static Sheet result(String title, Outcome outcome, String place, String advice) {
    boolean complete = outcome.isComplete();
    return new Sheet(title)
        .body(
            Ui.verdict(
                complete,
                Strings.get(complete ? "convert.complete" : "convert.incomplete"),
                Strings.get(
                    "convert.counts", outcome.files(), Strings.size(outcome.bytes()), place)),
            Ui.text(advice),
            Findings.list(outcome.notes(), ConvertSheets::row))
        .closeOnly()
        .focusOnMain();
  }

  private static Node row(Outcome.Note note) {
    String text = Strings.get("convert.note." + note.kind(), note.detail());
    boolean skipped =
        Set.of(Outcome.Kind.DAMAGED, Outcome.Kind.DISPUTED, Outcome.Kind.UNREADABLE)
            .contains(note.kind());
    return Findings.row(skipped ? Icon.WARNING : Icon.COPY, note.path(), List.of(text));
  }
}
