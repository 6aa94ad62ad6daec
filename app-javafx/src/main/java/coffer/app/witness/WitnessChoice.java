package coffer.app.witness;

import coffer.app.core.Strings;
import coffer.app.core.Worker;
import coffer.app.ui.Ui;
import coffer.vault.Witness;
import java.util.Optional;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.scene.Node;
import javafx.scene.layout.VBox;

/** The witness that a new computer is to go by, whatever the provider shows it. */
public final class WitnessChoice {
  private final BooleanProperty named = new SimpleBooleanProperty();
  private final StringProperty url = new SimpleStringProperty("");
  private final StringProperty key = new SimpleStringProperty("");

  public Node form() {
    return new VBox(
        12,
        Ui.check(Strings.get("witness.named"), named),
        Ui.when(
            named,
            new VBox(
                12,
                Ui.note(Strings.get("witness.named.text")),
                Ui.field(Strings.get("witness.url"), Ui.input(url)),
                Ui.field(Strings.get("witness.named.key"), Ui.input(key)))));
  }

  /** Takes what is typed now. The result calls the witness, and so is for another thread. */
  public Worker.Work<Optional<Witness.Address>> settle() {
    boolean wanted = named.get();
    String where = url.get();
    String expected = key.get().isBlank() ? null : key.get();
    return () -> wanted ? Optional.of(Witness.Address.find(where, expected)) : Optional.empty();
  }
}
