package coffer.app.window;

import atlantafx.base.theme.Styles;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.devices.JoinSheet;
import coffer.app.options.OptionsSheet;
import coffer.app.recover.RecoverSheet;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.unlock.UnlockForm;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.VaultState;
import javafx.geometry.Insets;
import javafx.scene.Node;
import javafx.scene.Scene;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.ScrollPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import javafx.util.Subscription;
import org.jspecify.annotations.Nullable;

/** One vault: its name and actions above whatever its state calls for. */
final class VaultPage extends VBox {
  private final VaultModel vault;
  private final VaultMenu menu;
  private final Services services;
  private final Sheets sheets;
  private final Runnable lock;
  private final StackPane body = Ui.grow(new StackPane());
  private final UnlockForm unlockForm;
  private final Subscription following;
  private Runnable focus = () -> {};
  private Object showing = "";
  private @Nullable VaultTabs tabs;

  VaultPage(VaultMenu menu, Runnable lock) {
    this.menu = menu;
    vault = menu.vault();
    services = menu.services();
    sheets = menu.sheets();
    this.lock = lock;
    unlockForm = new UnlockForm(vault, services, menu.opening(RecoverSheet::open));
    unlockForm.setMaxWidth(360);
    Label title = Ui.path("", "headline");
    title.textProperty().bind(vault.settings.map(_ -> vault.name()));
    Button options =
        Ui.styled(
            Ui.button(Icon.OPTIONS, Strings.get("options"), menu.opening(OptionsSheet::open)),
            Styles.FLAT,
            "quiet");
    body.setMinSize(0, 0);
    HBox heading = Ui.styled(Ui.row(title, Ui.spacer(), options, menu.button()), "page-heading");
    heading.setMinHeight(USE_PREF_SIZE);
    getChildren().addAll(heading, body);
    following = vault.state.subscribe(this::follow);
  }

  void focus() {
    sheets.applyCss(); // Until then, the scroll pane has not adopted its content.
    focus.run();
  }

  void turnToTab(int number) {
    if (tabs != null) {
      tabs.turnTo(number);
    }
  }

  void dispose() {
    following.unsubscribe();
  }

  private void follow(VaultState state) {
    // The page stays as it is while a change is under way, and while only the counters move.
    Object wanted =
        switch (state) {
          case VaultState.Unlocked(var status) -> status.pid();
          case VaultState.Unlocking _, VaultState.Locking _ -> showing.equals("") ? state : showing;
          default -> state;
        };
    if (wanted.equals(showing)) {
      return;
    }
    showing = wanted;
    Scene scene = getScene();
    boolean takeFocus =
        scene != null
            && scene.getWindow().isShowing()
            && !sheets.isOpen()
            && !(scene.getFocusOwner() instanceof ListView<?> list && list.isFocusVisible());
    Node content = content(state);
    if (state instanceof VaultState.Unlocked
        || state.canUnlock()
        || state instanceof VaultState.Unlocking) {
      VaultTabs made = new VaultTabs(menu, content, lock);
      tabs = made;
      body.getChildren().setAll(made);
      focus = made::focus;
    } else {
      tabs = null;
      ScrollPane scroll = Ui.scrolling(Ui.styled(new StackPane(content), "page-body"));
      scroll.setFitToHeight(true);
      body.getChildren().setAll(scroll);
      focus = () -> Ui.firstControl(content).ifPresent(Node::requestFocus);
    }
    if (takeFocus) {
      focus();
    }
  }

  private Node content(VaultState state) {
    return switch (state) {
      case VaultState.Unlocked _ -> new Region();
      case VaultState.Locked _, VaultState.Unlocking _ ->
          Ui.styled(
              new VBox(12, Ui.text(Strings.get("locked.title"), "title"), unlockForm), "centered");
      case VaultState.Crashed _ ->
          stopped(Strings.get("crashed.title"), Strings.get("crashed.text"));
      case VaultState.Paused _ -> stopped(Strings.get("paused.title"), Strings.get("paused.text"));
      case VaultState.NotEnrolled _ ->
          message(Strings.get("enrol.title"), Strings.get("enrol.text"), waysIn());
      case VaultState.Waiting(var code) ->
          message(
              Strings.get("waiting.title"),
              Strings.get("waiting.text"),
              Ui.text(code, "well", "word", "code"),
              Ui.text(Strings.get("waiting.advice"), "note", "lead"),
              Ui.error(
                  vault.safety.sync.map(
                      sync ->
                          sync.filter(now -> now.error() != null)
                              .map(_ -> Strings.get("waiting.offline"))
                              .orElse(""))),
              Ui.link(Strings.get("waiting.again"), menu.opening(JoinSheet::open)));
      case VaultState.Revoked _ ->
          message(Strings.get("revoked.title"), Strings.get("revoked.text"), waysIn());
      case VaultState.Unavailable(var why) ->
          message(
              Strings.get("unavailable.title"),
              Words.plain(why),
              Ui.styled(
                  Ui.row(
                      Ui.primary(Strings.get("unavailable.locate"), menu::relocate),
                      Ui.button(Strings.get("remove"), menu::remove)),
                  "centered"));
      case VaultState.Elsewhere(var at) ->
          message(state.label(), Strings.get("elsewhere.text", at), new Region());
      case VaultState.Unknown _, VaultState.Locking _ -> message(state.label(), "", Ui.spinner());
    };
  }

  private Node stopped(String title, String text) {
    Node leave = Ui.link(Strings.get("crashed.dismiss"), lock);
    return Ui.styled(
        new VBox(12, Ui.text(title, "title"), Ui.text(text, "note", "lead"), unlockForm, leave),
        "centered");
  }

  private Node message(String title, String text, Node action, Node... more) {
    VBox box = new VBox(12, Badge.of(vault, 36), Ui.text(title, "title"));
    if (!text.isEmpty()) {
      box.getChildren().add(Ui.text(services.folders().shorten(text), "note", "lead"));
    }
    VBox.setMargin(action, new Insets(8, 0, 0, 0));
    box.getChildren().add(action);
    box.getChildren().addAll(more);
    return Ui.styled(box, "centered");
  }

  private Node waysIn() {
    HBox ways =
        Ui.row(
            Ui.primary(Strings.get("join"), menu.opening(JoinSheet::open)),
            Ui.button(Strings.get("recover"), menu.opening(RecoverSheet::open)));
    return Ui.styled(ways, "centered");
  }
}
