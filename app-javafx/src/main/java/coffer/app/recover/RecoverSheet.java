package coffer.app.recover;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.key.RosterNotes;
import coffer.app.password.NewPasswordForm;
import coffer.app.protection.ProtectionPicker;
import coffer.app.ui.Choosers;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import javafx.scene.TraversalDirection;
import javafx.scene.control.TextArea;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;
import javafx.scene.layout.VBox;

/** Asks for the words and a new password. */
public final class RecoverSheet {
  private RecoverSheet() {}

  public static void open(VaultModel vault, Services services, Sheets sheets) {
    RecoverModel model = new RecoverModel(vault, services);
    boolean sealed = vault.kind.get().isSealed();
    String label = Strings.get("recover.words", sealed ? 24 : 48);
    TextArea words = new TextArea();
    words.setWrapText(true);
    words.setPrefRowCount(sealed ? 3 : 5);
    words.textProperty().bindBidirectional(model.words);
    // A text area would swallow the key that leads out of it.
    words.addEventFilter(
        KeyEvent.KEY_PRESSED,
        key -> {
          if (key.getCode() == KeyCode.TAB) {
            words.requestFocusTraversal(
                key.isShiftDown() ? TraversalDirection.PREVIOUS : TraversalDirection.NEXT);
            key.consume();
          }
        });
    Runnable load =
        () -> Choosers.file(words, label, services.folders().home()).ifPresent(model::load);
    sheets.open(
        new Sheet(Strings.get("recover.title", vault.name()))
            .body(
                Ui.field(label, words),
                new NewPasswordForm(
                    model.password,
                    Strings.get(sealed ? "recover.password" : "recover.password.all")),
                sealed
                    ? new VBox(
                        12,
                        new ProtectionPicker(model.protection),
                        model.witness.form(),
                        RosterNotes.newestChange(vault.path(), services))
                    : Ui.note(Strings.get("recover.cryptomator")))
            .progress(model.progress)
            .aside(Ui.button(Strings.get("recover.load"), load))
            .primary(Strings.get("recover.submit"), () -> model.submit(sheets::close)),
        model::close);
  }
}
