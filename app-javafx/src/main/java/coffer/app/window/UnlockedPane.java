package coffer.app.window;

import atlantafx.base.theme.Styles;
import coffer.app.core.Strings;
import coffer.app.ui.Icon;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.VaultState;
import coffer.mount.MountStatus;
import javafx.beans.value.ObservableValue;
import javafx.scene.Scene;
import javafx.scene.control.Button;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;
import javafx.stage.Window;

/** An unlocked vault: where its files are, what it is doing, and what it warns of. */
final class UnlockedPane extends VBox {
  UnlockedPane(VaultMenu menu, MountStatus status, Runnable lock) {
    super(14);
    VaultModel vault = menu.vault();
    ObservableValue<Boolean> inView =
        sceneProperty()
            .flatMap(Scene::windowProperty)
            .flatMap(Window::showingProperty)
            .orElse(false);
    ObservableValue<Boolean> locking = vault.state.map(VaultState::isChanging);
    Button reveal =
        Ui.styled(Ui.button(Icon.FOLDER, Strings.get("reveal"), vault::reveal), Styles.ACCENT);
    Button lockButton = Ui.button(Icon.LOCKED, Strings.get("lock"), lock);
    VBox where =
        new VBox(
            2,
            Ui.text(vault.stateLabel, "strong"),
            Ui.path(menu.services().folders().shorten(status.mountPoint()), "note"));
    HBox summary =
        Ui.row(
            Badge.of(vault.state.get(), 22),
            where,
            Ui.spacer(),
            Ui.when(locking, Ui.spinner()),
            reveal,
            lockButton);
    getChildren()
        .addAll(
            Ui.styled(summary, "panel"),
            new AlertList(menu, inView),
            Ui.grow(Ui.styled(new TrafficChart(vault, inView), "panel")),
            Ui.styled(new WarningList(menu, inView), "panel"));
  }
}
