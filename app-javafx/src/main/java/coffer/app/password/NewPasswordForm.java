package coffer.app.password;

import coffer.app.core.Strings;
import coffer.app.ui.Ui;
import javafx.css.PseudoClass;
import javafx.scene.control.Label;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;

/** The two fields for a new password, with its strength between them. */
public final class NewPasswordForm extends VBox {
  private static final int SEGMENTS = 5;

  public NewPasswordForm(NewPassword model, String label) {
    super(12);
    HBox meter = new HBox(4);
    for (int i = 0; i < SEGMENTS; i++) {
      meter.getChildren().add(Ui.styled(Ui.spacer(), "segment"));
    }
    Label verdict = Ui.note("");
    model.score.subscribe(
        number -> {
          int score = number.intValue();
          verdict.setText(Strings.get("strength." + score, NewPassword.MIN_LENGTH));
          meter.getStyleClass().setAll("meter", score < 2 ? "weak" : score < 4 ? "fair" : "strong");
          for (int i = 0; i < SEGMENTS; i++) {
            meter
                .getChildren()
                .get(i)
                .pseudoClassStateChanged(PseudoClass.getPseudoClass("filled"), i <= score);
          }
        });
    getChildren()
        .addAll(
            new VBox(6, Ui.field(label, new SecretField(model.first)), meter, verdict),
            Ui.field(Strings.get("password.again"), new SecretField(model.second)));
  }
}
