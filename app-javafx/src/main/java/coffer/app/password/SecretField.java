package coffer.app.password;

import javafx.scene.AccessibleAction;
import javafx.scene.control.PasswordField;

/** A password field whose own text is only placeholders: what is typed goes to a buffer. */
public final class SecretField extends PasswordField {
  private final SecretBuffer secret;

  public SecretField(SecretBuffer secret) {
    this.secret = secret;
    // Setting the text also empties the undo history, which could not restore the buffer.
    secret.onChange(this::showPlaceholders);
    showPlaceholders();
  }

  /** Typing, deleting, pasting and input methods all end here. */
  @Override
  public void replaceText(int start, int end, String text) {
    int after = getLength() - end;
    secret.replace(start, end, text);
    positionCaret(getLength() - after);
  }

  @Override
  public void executeAccessibleAction(AccessibleAction action, Object... parameters) {
    if (action == AccessibleAction.SET_TEXT && parameters[0] instanceof String text) {
      secret.set(text);
    } else {
      super.executeAccessibleAction(action, parameters);
    }
  }

  private void showPlaceholders() {
    setText("*".repeat(secret.length.get()));
  }
}
