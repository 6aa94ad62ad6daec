package coffer.app.ui;

import java.util.Optional;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;
import javafx.scene.layout.StackPane;
import javafx.util.Subscription;
import org.jspecify.annotations.Nullable;

/** Shows one sheet at a time, over a window that takes no input meanwhile. */
public final class Sheets extends StackPane {
  private final Node content;
  private final Runnable refocus;
  private final StackPane veil = Ui.styled(new StackPane(), "veil");
  private Runnable onClose = () -> {};
  private Subscription ending = Subscription.EMPTY;
  private @Nullable Node focusBefore;

  /** {@code refocus} runs when a sheet closes, if what had the focus before it is gone. */
  public Sheets(Node content, Runnable refocus) {
    this.refocus = refocus;
    this.content = content;
    veil.setVisible(false);
    getChildren().addAll(content, veil);
    addEventFilter(
        KeyEvent.KEY_PRESSED,
        key -> {
          if (key.getCode() == KeyCode.ESCAPE && isOpen()) {
            current().ifPresent(sheet -> sheet.cancel.fire());
            key.consume();
          }
        });
  }

  public void open(Sheet sheet) {
    open(sheet, () -> {});
  }

  /** {@code closed} runs however the sheet ends. */
  public void open(Sheet sheet, Runnable closed) {
    close();
    onClose = closed;
    focusBefore = getScene().getFocusOwner();
    content.setDisable(true);
    veil.setVisible(true);
    turnTo(sheet);
  }

  /** Has the open sheet close once this turns true, as one that names files does on locking. */
  public void closeWhen(ObservableValue<Boolean> ended) {
    ending =
        ended.subscribe(
            (_, now) -> {
              if (now && !isBusy()) {
                close();
              }
            });
  }

  /** The next step of the same workflow. */
  public void turnTo(Sheet sheet) {
    sheet.cancel.setOnAction(_ -> close());
    veil.getChildren().setAll(sheet);
    applyCss(); // Until then, its scroll pane has not adopted the fields.
    sheet.focus();
  }

  public void close() {
    if (!isOpen()) {
      return;
    }
    ending.unsubscribe();
    veil.setVisible(false);
    veil.getChildren().clear();
    content.setDisable(false);
    if (focusBefore != null && focusBefore.getScene() != null) {
      focusBefore.requestFocus();
    } else {
      refocus.run();
    }
    onClose.run();
    onClose = () -> {};
  }

  /** An action that closes the sheet first. */
  public Runnable closing(Runnable action) {
    return () -> {
      close();
      action.run();
    };
  }

  public boolean isOpen() {
    return veil.isVisible();
  }

  /** Whether the sheet is in the middle of something that cannot be taken back. */
  public boolean isBusy() {
    return current().filter(Sheet::isBusy).isPresent();
  }

  private Optional<Sheet> current() {
    return veil.getChildren().stream().map(Sheet.class::cast).findFirst();
  }
}
