package coffer.app.window;

import coffer.app.cloud.CloudSheets;
import coffer.app.convert.ConvertSheets;
import coffer.app.convert.ImportSheets;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.devices.DevicesSheets;
import coffer.app.health.HealthSheets;
import coffer.app.locate.LocateSheet;
import coffer.app.options.RenameSheet;
import coffer.app.passwd.ChangePasswordSheet;
import coffer.app.recover.RecoverSheet;
import coffer.app.ui.Choosers;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultList;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.VaultState;
import coffer.mount.MountStatus;
import java.nio.file.Path;
import java.util.Optional;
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

    MenuButton menu = Ui.iconOnly(new MenuButton(), Icon.MORE, Strings.get("more"));
    menu.getItems()
        .addAll(
            item(Strings.get("import"), opening(ImportSheets::open), _ -> vault.isWritable()),
            item(Strings.get("rename"), opening(RenameSheet::open), _ -> true),
            new SeparatorMenuItem(),
            item(Strings.get("passwd"), opening(ChangePasswordSheet::open), opens),
            item(Strings.get("recover"), opening(RecoverSheet::open), exists),
            // Where the page has tabs, these two are on them.
            only(
                vault.state.map(state -> !opens.test(state) && vault.kind.get().isSealed()),
                Ui.item(Strings.get("devices"), opening(DevicesSheets::open))),
            only(
                vault.state.map(state -> state instanceof VaultState.Revoked),
                Ui.item(Strings.get("health"), opening(HealthSheets::open))),
            new SeparatorMenuItem(),
            only(
                vault.safety.sync.map(Optional::isPresent),
                Ui.item(
                    Strings.get("cloud.again"),
                    () -> new CloudSheets(services, sheets).link(vault))),
            only(
                vault.safety.sync.map(Optional::isPresent),
                Ui.item(
                    Strings.get("cloud.unlink"),
                    () -> new CloudSheets(services, sheets).unlink(vault))),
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

  void relocate() {
    Choosers.folder(sheets, Strings.get("open.title"), services.folders().home())
        .ifPresent(folder -> vaults.relocate(vault, folder, found -> add.accept(found.path())));
  }

  private void locate() {
    if (vault.status().orElse(null) instanceof MountStatus status) {
      LocateSheet.open(status, services, sheets);
      sheets.closeWhen(vault.locked());
    }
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
