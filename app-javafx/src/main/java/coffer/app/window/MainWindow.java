package coffer.app.window;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.lock.LockFlow;
import coffer.app.ui.Icon;
import coffer.app.ui.Logo;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultList;
import coffer.app.vaults.VaultModel;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.geometry.Rectangle2D;
import javafx.scene.Node;
import javafx.scene.Scene;
import javafx.scene.control.CheckMenuItem;
import javafx.scene.control.MenuButton;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.SeparatorMenuItem;
import javafx.scene.input.KeyCombination;
import javafx.scene.input.TransferMode;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import javafx.stage.Screen;
import javafx.stage.Stage;
import org.jspecify.annotations.Nullable;

/** The one window: the list of vaults, the chosen vault's page, and sheets over both. */
public final class MainWindow {
  private final Stage stage = new Stage();
  private final Services services;
  private final VaultList vaults;
  private final Sheets sheets;
  private final LockFlow locks;
  private final NewVaults adding;
  private final Sidebar sidebar;
  private final StackPane page = Ui.grow(new StackPane());
  private final VBox welcome;
  private final ScrollPane welcomeScroll;
  private final Runnable exit;
  private boolean hasTray;
  private boolean toldOfTray;
  private @Nullable VaultPage shown;

  public MainWindow(Services services, VaultList vaults, Appearance appearance, Runnable exit) {
    this.services = services;
    this.vaults = vaults;
    this.exit = exit;
    BorderPane layout = Ui.styled(new BorderPane(), "layout");
    sheets = new Sheets(layout, this::focusPage);
    locks = new LockFlow(services, sheets, this::show);
    adding = new NewVaults(vaults, services, sheets, this::show);
    welcome =
        new WelcomePage(
            adding::create,
            adding::offer,
            () -> HelpSheet.open(sheets),
            new FoundVaults(vaults, services, adding::addAll));
    welcomeScroll = Ui.scrolling(welcome);
    welcomeScroll.setFitToHeight(true);
    CheckMenuItem sorted = new CheckMenuItem(Strings.get("sidebar.sort"));
    sorted.selectedProperty().bindBidirectional(vaults.sortedByName);
    MenuButton menu = Ui.iconOnly(new MenuButton(), Icon.MENU, Strings.get("menu"));
    menu.getItems()
        .addAll(
            Ui.item(Strings.get("lockAll"), () -> lock(vaults.unlocked())),
            sorted,
            appearance.menu(),
            Ui.item(Strings.get("help"), () -> HelpSheet.open(sheets)),
            Ui.item(Strings.get("about"), () -> AboutSheet.open(services, sheets)),
            new SeparatorMenuItem(),
            Ui.item(Strings.get("quit"), this::quit));
    sidebar = new Sidebar(vaults, menu, adding::create, adding::offer, this::focusPage);
    page.setMinSize(0, 0);
    layout.setCenter(new VBox(new NoticeBar(services, sidebar.selected()), page));
    layout.setLeft(Ui.when(Bindings.isNotEmpty(vaults.all), sidebar));
    Rectangle2D screen = Screen.getPrimary().getVisualBounds();
    Scene scene =
        new Scene(
            sheets, Math.min(1000, screen.getWidth()), Math.min(700, screen.getHeight() - 40));

    scene
        .getStylesheets()
        .add(Objects.requireNonNull(getClass().getResource("/coffer/app/app.css")).toString());
    stage.setScene(scene);
    stage.setTitle("Coffer");
    stage.getIcons().add(Logo.image(128));
    stage.setMinWidth(780);
    stage.setMinHeight(500);
    stage.setX(screen.getMinX() + (screen.getWidth() - scene.getWidth()) / 2);
    stage.setY(screen.getMinY() + (screen.getHeight() - scene.getHeight()) / 3);
    stage.setOnCloseRequest(
        request -> {
          request.consume();
          close();
        });
    sidebar.selected().subscribe(this::turnTo);
    addShortcuts(scene);
    acceptDrops(scene);
  }

  public void show() {
    boolean first = !stage.isShowing();
    stage.show();
    stage.setIconified(false);
    stage.toFront();
    stage.requestFocus();
    if (first) {
      focusPage();
    }
  }

  public void show(VaultModel vault) {
    show();
    sidebar.select(vault);
    focusPage();
  }

  public void hide() {
    stage.hide();
  }

  /**
   * A hidden window stays hidden when the tray goes: GNOME takes it away at every screen lock, and
   * a panel may start after the app. Starting the app again shows the window.
   */
  public void setHasTray(boolean hasTray) {
    this.hasTray = hasTray;
  }

  void lock(List<VaultModel> which) {
    locks.lock(which, () -> {});
  }

  void quit() {
    if (sheets.isBusy()) {
      return;
    }
    sheets.close();
    List<VaultModel> changing =
        vaults.all.stream().filter(vault -> vault.state.get().isChanging()).toList();
    List<VaultModel> unlocked = vaults.unlocked();
    if (unlocked.isEmpty() && changing.isEmpty()) {
      exit.run();
      return;
    }
    show();
    Runnable lockAndExit =
        () -> locks.lock(Stream.concat(unlocked.stream(), changing.stream()).toList(), exit);
    sheets.open(
        new Sheet(Strings.get("quit.title", unlocked.size() + changing.size()))
            .body(Ui.text(Strings.get("quit.text")))
            .aside(Ui.button(Strings.get("quit.leave"), exit))
            .primary(Strings.get("quit.lock"), sheets.closing(lockAndExit)));
  }

  private void close() {
    if (!hasTray) {
      quit();
    } else if (!sheets.isBusy()) {
      sheets.close();
      turnTo(sidebar.selected().getValue()); // Wipes a password that was half typed.
      stage.hide();
      if (!toldOfTray) {
        toldOfTray = true;
        services.notices().announce(Strings.get("notify.tray"), Strings.get("notify.tray.text"));
      }
    }
  }

  private void turnTo(@Nullable VaultModel vault) {
    if (shown != null) {
      shown.dispose();
    }
    shown =
        vault == null
            ? null
            : new VaultPage(
                new VaultMenu(vault, vaults, services, sheets, adding::add),
                () -> lock(List.of(vault)));
    page.getChildren().setAll(shown == null ? welcomeScroll : shown);
  }

  private void turnToTab(int number) {
    if (shown != null) {
      shown.turnToTab(number);
    }
  }

  private void focusPage() {
    if (sheets.isOpen()) {
      return;
    }
    if (shown != null) {
      shown.focus();
    } else {
      sheets.applyCss(); // Until then, the scroll pane has not adopted its content.
      Ui.firstControl(welcome).ifPresent(Node::requestFocus);
    }
  }

  private void addShortcuts(Scene scene) {
    Map<String, Runnable> behindSheets =
        Map.of(
            "Ctrl+N",
            adding::create,
            "Ctrl+O",
            adding::choose,
            "F1",
            () -> HelpSheet.open(sheets),
            "Ctrl+1",
            () -> turnToTab(0),
            "Ctrl+2",
            () -> turnToTab(1),
            "Ctrl+3",
            () -> turnToTab(2),
            "Ctrl+4",
            () -> turnToTab(3),
            "Ctrl+L",
            () -> lock(Stream.ofNullable(sidebar.selected().getValue()).toList()),
            "Ctrl+Shift+L",
            () -> lock(vaults.unlocked()));
    behindSheets.forEach(
        (keys, action) ->
            scene
                .getAccelerators()
                .put(
                    KeyCombination.valueOf(keys),
                    () -> {
                      if (!sheets.isOpen()) {
                        action.run();
                      }
                    }));
    scene.getAccelerators().put(KeyCombination.valueOf("Ctrl+W"), this::close);
    scene.getAccelerators().put(KeyCombination.valueOf("Ctrl+Q"), this::quit);
  }

  private void acceptDrops(Scene scene) {
    scene.setOnDragOver(
        drag -> {
          if (drag.getDragboard().hasFiles() && !sheets.isOpen()) {
            drag.acceptTransferModes(
                TransferMode.COPY); // After a move, the source would delete it.
          }
        });
    scene.setOnDragDropped(
        drop -> {
          drop.getDragboard().getFiles().forEach(file -> adding.add(file.toPath()));
          drop.setDropCompleted(true);
        });
  }
}
