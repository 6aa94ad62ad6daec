package coffer.app.window;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.Icon;
import coffer.app.ui.Ui;
import javafx.beans.binding.Bindings;
import javafx.collections.ObservableList;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.layout.VBox;

/** The newest notice, until it is dismissed and the one before it shows. */
final class NoticeBar extends VBox {
  NoticeBar(Services services) {
    ObservableList<String> notices = services.notices().shown;
    Label text = Ui.grow(Ui.text(""));
    text.setMaxWidth(Double.MAX_VALUE);
    Button dismiss =
        Ui.iconOnly(Ui.button("", notices::removeLast), Icon.CLOSE, Strings.get("dismiss"));
    notices.subscribe(
        () -> text.setText(notices.isEmpty() ? "" : services.folders().shorten(notices.getLast())));
    getChildren()
        .add(Ui.when(Bindings.isNotEmpty(notices), Ui.styled(Ui.row(text, dismiss), "notice")));
    setMinHeight(USE_PREF_SIZE);
  }
}
