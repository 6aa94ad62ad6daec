package coffer.app.create;

import coffer.app.core.Strings;
import coffer.app.protection.ProtectionChoice;
import coffer.app.protection.ProtectionPicker;
import coffer.app.ui.Choice;
import coffer.app.ui.Ui;
import coffer.vault.Mode;
import javafx.beans.property.ObjectProperty;
import javafx.scene.control.ToggleGroup;
import javafx.scene.layout.VBox;

/** The two kinds of vault in a sentence each, and a sealed one's protection. */
public final class KindPicker extends VBox {
  private final ToggleGroup group = new ToggleGroup();
  private final ObjectProperty<Mode> mode;

  public KindPicker(ObjectProperty<Mode> mode, ProtectionChoice protection) {
    super(14);
    this.mode = mode;
    offer(Mode.SEALED, Strings.get("create.sealed"), Strings.get("create.sealed.text"));
    offer(
        Mode.CRYPTOMATOR,
        Strings.get("create.cryptomator"),
        Strings.get("create.cryptomator.text"));
    ProtectionPicker picker = new ProtectionPicker(protection);
    getChildren().add(Ui.when(mode.isEqualTo(Mode.SEALED), picker));
  }

  private void offer(Mode offered, String title, String text) {
    getChildren()
        .add(
            new Choice(group, title, Ui.text(text, "note", "indented"), new VBox(4))
                .bind(offered == mode.get(), () -> mode.set(offered)));
  }
}
