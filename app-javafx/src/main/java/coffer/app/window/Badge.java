package coffer.app.window;

import coffer.app.ui.Icon;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultState;
import javafx.scene.Node;
import javafx.scene.layout.StackPane;

/** A vault's state as a picture. */
final class Badge {
  private Badge() {}

  static Node of(VaultState state, double size) {
    Icon icon =
        switch (state) {
          case VaultState.Unlocked _, VaultState.Locking _, VaultState.Elsewhere _ -> Icon.UNLOCKED;
          case VaultState.Crashed _, VaultState.Unavailable _ -> Icon.WARNING;
          case VaultState.NotEnrolled _ -> Icon.KEY;
          case VaultState.Locked _, VaultState.Unlocking _, VaultState.Unknown _ -> Icon.LOCKED;
        };
    StackPane badge = Ui.styled(new StackPane(icon.node(size)), "badge", tone(state));
    badge.setMinSize(size * 1.9, size * 1.9);
    badge.setMaxSize(size * 1.9, size * 1.9);
    return badge;
  }

  static String tone(VaultState state) {
    return switch (state) {
      case VaultState.Unlocked _, VaultState.Locking _, VaultState.Elsewhere _ -> "open";
      case VaultState.Crashed _, VaultState.Unavailable _, VaultState.NotEnrolled _ -> "trouble";
      case VaultState.Locked _, VaultState.Unlocking _, VaultState.Unknown _ -> "shut";
    };
  }
}
