package coffer.app.window;

import coffer.app.activity.ActivitySheet;
import coffer.app.convert.ConvertSheets;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.devices.DevicesSheets;
import coffer.app.health.HealthSheets;
import coffer.app.history.VersionsSheets;
import coffer.app.key.RecoveryKeySheets;
import coffer.app.locate.LocateSheet;
import coffer.app.passwd.ChangePasswordSheet;
import coffer.app.protection.ProtectSheet;
import coffer.app.recover.RecoverSheet;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultKind;
import coffer.app.vaults.VaultList;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.VaultState;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Predicate;
import javafx.beans.value.ObservableValue;
import javafx.scene.control.MenuButton;
import javafx.scene.control.MenuItem;
import javafx.scene.control.SeparatorMenuItem;

/** All that can be done with a vault besides unlocking it, as far as its state allows. */
record VaultMenu(
    VaultModel vault, VaultList vaults, Services services, Sheets sheets, Consumer<Path> add) {

  /** A workflow that needs nothing but the vault. */
  interface Flow {
    void open(VaultModel vault, Services services, Sheets sheets);
  }

  MenuButton button() {
    Predicate<VaultState> unlocked = _ -> vault.status().isPresent();
    Predicate<VaultState> opens = unlocked.or(VaultState::canUnlock);
    Predicate<VaultState> reads = opens.or(state -> state instanceof VaultState.Revoked);
    Predicate<VaultState> exists = _ -> vault.kind.get().mode().isPresent();
    ObservableValue<Boolean> sealed = vault.kind.map(VaultKind::isSealed);
    MenuButton menu = Ui.iconOnly(new MenuButton(), Icon.MORE, Strings.get("more"));
    menu.getItems()
        .addAll(
            item(Strings.get("passwd"), opening(ChangePasswordSheet::open), opens),
            only(sealed, item(Strings.get("devices"), opening(DevicesSheets::open), exists)),
            only(sealed, item(Strings.get("protect"), this::protect, opens)),
            only(sealed, item(Strings.get("newKey"), opening(RecoveryKeySheets::open), opens)),
            only(
                sealed.map(is -> !is),
                item(Strings.get("showKey"), opening(RecoveryKeySheets::open), opens)),
            item(Strings.get("recover"), opening(RecoverSheet::open), exists),
            new SeparatorMenuItem(),
            item(Strings.get("versions"), opening(VersionsSheets::open), unlocked),
            only(sealed, item(Strings.get("activity"), opening(ActivitySheet::open), unlocked)),
            item(Strings.get("health"), opening(HealthSheets::open), reads),
            item(Strings.get("locate"), this::locate, unlocked),
            item(
                Strings.get("convert"),
                () -> ConvertSheets.open(vault, services, sheets, add),
                reads),
            new SeparatorMenuItem(),
            only(vault.listed.not(), Ui.item(Strings.get("keep"), () -> vault.listed.set(true))),
            only(
                vault.listed,
                item(
                    Strings.get("remove"),
                    this::remove,
                    state -> !state.isChanging() && !vault.isMounted())));
    return menu;
  }

  void remove() {
    sheets.open(
        new Sheet(Strings.get("remove.title", vault.name()))
            .body(Ui.text(Strings.get("remove.text", services.folders().shorten(vault.path()))))
            .primary(Strings.get("remove.submit"), sheets.closing(() -> vaults.remove(vault))));
  }

  private void protect() {
    vault.kind.get().protection().ifPresent(now -> ProtectSheet.open(vault, now, services, sheets));
  }

  private void locate() {
    vault.status().ifPresent(status -> LocateSheet.open(status, services, sheets));
  }

  Runnable opening(Flow flow) {
    return () -> flow.open(vault, services, sheets);
  }

  private MenuItem item(String text, Runnable action, Predicate<VaultState> possible) {
    MenuItem item = Ui.item(text, action);
    item.disableProperty().bind(vault.state.map(state -> !possible.test(state)));
    return item;
  }

  private static MenuItem only(ObservableValue<Boolean> when, MenuItem item) {
    item.visibleProperty().bind(when);
    return item;
  }
}
