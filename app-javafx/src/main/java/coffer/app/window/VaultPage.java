package coffer.app.window;

import coffer.app.alerts.AcceptSheet;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.devices.JoinSheet;
import coffer.app.health.PlainFilesBanner;
import coffer.app.key.RecoveryKeySheets;
import coffer.app.options.OptionsSheet;
import coffer.app.recover.RecoverSheet;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.unlock.UnlockForm;
import coffer.app.vaults.VaultKind;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.VaultState;
import java.util.function.Function;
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

/** One vault: its name and actions above whatever its state calls for. */
final class VaultPage extends VBox {
  private final VaultModel vault;
  private final VaultMenu menu;
  private final Services services;
  private final Sheets sheets;
  private final Runnable lock;
  private final StackPane body = Ui.styled(new StackPane(), "page-body");
  private final UnlockForm unlockForm;
  private final Subscription following;
  private Runnable focus = () -> {};
  private Object showing = "";

  VaultPage(VaultMenu menu, Runnable lock) {
    this.menu = menu;
    vault = menu.vault();
    services = menu.services();
    sheets = menu.sheets();
    this.lock = lock;
    unlockForm = new UnlockForm(vault, services, menu.opening(RecoverSheet::open));
    unlockForm.setMaxWidth(360);
    VBox title =
        new VBox(
            2,
            Ui.styled(new Label(vault.name()), "headline"),
            Ui.path(services.folders().shorten(vault.path()), "note"));
    Button options =
        Ui.button(Icon.OPTIONS, Strings.get("options"), menu.opening(OptionsSheet::open));
    ScrollPane scroll = Ui.grow(Ui.scrolling(body));
    scroll.setFitToHeight(true);
    getChildren()
        .addAll(
            Ui.styled(Ui.row(title, Ui.spacer(), options, menu.button()), "page-heading"),
            lackingKey(),
            secondCopy(),
            PlainFilesBanner.of(vault.path(), services),
            scroll);
    following = vault.state.subscribe(this::follow);
  }

  void focus() {
    sheets.applyCss(); // Until then, the scroll pane has not adopted its content.
    focus.run();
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
    body.getChildren().setAll(content);
    focus = () -> Ui.firstControl(content).ifPresent(Node::requestFocus);
    if (takeFocus) {
      focus();
    }
  }

  private Node content(VaultState state) {
    return switch (state) {
      case VaultState.Unlocked(var status) -> new UnlockedPane(menu, status, lock);
      case VaultState.Locked _, VaultState.Unlocking _ ->
          message(state, Strings.get("locked.title"), "", unlockForm);
      case VaultState.Crashed _ ->
          message(
              state,
              Strings.get("crashed.title"),
              Strings.get("crashed.text"),
              unlockForm,
              Ui.link(Strings.get("crashed.dismiss"), lock));
      case VaultState.NotEnrolled _ ->
          message(state, Strings.get("enrol.title"), Strings.get("enrol.text"), waysIn());
      case VaultState.Waiting(var code) ->
          message(
              state,
              Strings.get("waiting.title"),
              Strings.get("waiting.text"),
              Ui.text(code, "well", "word", "code"),
              Ui.text(Strings.get("waiting.advice"), "note", "lead"),
              Ui.link(Strings.get("waiting.again"), menu.opening(JoinSheet::open)));
      case VaultState.Revoked _ ->
          message(state, Strings.get("revoked.title"), Strings.get("revoked.text"), waysIn());
      case VaultState.Unavailable(var why) ->
          message(
              state,
              Strings.get("unavailable.title"),
              why,
              Ui.button(Strings.get("remove"), menu::remove));
      case VaultState.Elsewhere(var at) ->
          message(state, state.label(), Strings.get("elsewhere.text", at), new Region());
      case VaultState.Unknown _, VaultState.Locking _ ->
          message(state, state.label(), "", Ui.spinner());
    };
  }

  private Node message(VaultState state, String title, String text, Node action, Node... more) {
    VBox box = new VBox(12, Badge.of(state, 36), Ui.text(title, "title"));
    if (!text.isEmpty()) {
      box.getChildren().add(Ui.text(services.folders().shorten(text), "note", "lead"));
    }
    VBox.setMargin(action, new Insets(8, 0, 0, 0));
    box.getChildren().add(action);
    box.getChildren().addAll(more);
    return Ui.styled(box, "centered");
  }

  private Node lackingKey() {
    Button make = Ui.button(Strings.get("newKey.make"), menu.opening(RecoveryKeySheets::open));
    return banner(VaultKind::lacksRecoveryKey, Strings.get("newKey.lacking"), make);
  }

  private Node secondCopy() {
    Button adopt =
        Ui.button(Strings.get("copy.adopt"), () -> AcceptSheet.open(vault, "/", services, sheets));
    return banner(VaultKind::secondCopy, Strings.get("copy"), adopt);
  }

  private Node banner(Function<VaultKind, Boolean> applies, String text, Button action) {
    HBox row = Ui.row(Ui.grow(Ui.caution(text)), action);
    return Ui.when(vault.kind.map(applies), Ui.styled(row, "page-body"));
  }

  private Node waysIn() {
    HBox ways =
        Ui.row(
            Ui.primary(Strings.get("join"), menu.opening(JoinSheet::open)),
            Ui.button(Strings.get("recover"), menu.opening(RecoverSheet::open)));
    return Ui.styled(ways, "centered");
  }
}
