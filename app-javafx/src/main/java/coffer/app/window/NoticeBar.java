package coffer.app.window;

import coffer.app.core.Notices;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.Icon;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.mount.Text;
import java.util.List;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.beans.value.ObservableValue;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.layout.VBox;

/** The newest notice for the vault on show, until it is dismissed and the one before it shows. */
final class NoticeBar extends VBox {
  NoticeBar(Services services, ObservableValue<VaultModel> vault) {
    Notices notices = services.notices();
    StringProperty newest = new SimpleStringProperty("");
    Runnable update =
        () -> {
          List<String> all = notices.of(vault.getValue() == null ? null : vault.getValue().path());
          newest.set(all.isEmpty() ? "" : all.getLast());
        };
    update.run();
    notices.shown.subscribe(update);
    vault.subscribe((_, _) -> update.run());
    Label text =
        Ui.grow(Ui.text(newest.map(notice -> Text.printable(services.folders().shorten(notice)))));
    text.setMaxWidth(Double.MAX_VALUE);
    Button dismiss =
        Ui.iconOnly(
            Ui.button("", () -> notices.shown.remove(newest.get())),
            Icon.CLOSE,
            Strings.get("dismiss"));
    getChildren().add(Ui.when(newest.isNotEmpty(), Ui.styled(Ui.row(text, dismiss), "notice")));
    setMinHeight(USE_PREF_SIZE);
  }
}
