package coffer.app.ui;

import javafx.css.PseudoClass;
import javafx.scene.control.Label;
import javafx.scene.control.RadioButton;
import javafx.scene.control.ToggleGroup;
import javafx.scene.layout.Pane;
import javafx.scene.layout.StackPane;

/** One of several options, as a card with a line that explains it. */
public final class Choice extends StackPane {
  private static final PseudoClass CHOSEN = PseudoClass.getPseudoClass("chosen");

  private final RadioButton button;

  /** The title and the detail go into {@code layout}: side by side, or one under the other. */
  public Choice(ToggleGroup group, String title, Label detail, Pane layout) {
    getStyleClass().add("choice");
    button = Ui.styled(new RadioButton(title), "strong");
    button.setToggleGroup(group);
    button.setMinWidth(USE_PREF_SIZE);
    button.setAccessibleHelp(detail.getText());
    button.selectedProperty().subscribe(chosen -> pseudoClassStateChanged(CHOSEN, chosen));
    layout.getChildren().addAll(button, detail);
    getChildren().add(layout);
    setOnMouseClicked(
        _ -> {
          button.setSelected(true);
          button.requestFocus();
        });
  }

  public Choice bind(boolean chosenNow, Runnable whenChosen) {
    button.setSelected(chosenNow);
    button
        .selectedProperty()
        .subscribe(
            (_, chosen) -> {
              if (chosen) {
                whenChosen.run();
              }
            });
    return this;
  }
}
