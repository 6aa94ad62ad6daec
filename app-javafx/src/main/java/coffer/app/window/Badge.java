package coffer.app.window;

import coffer.app.ui.Icon;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultState;
import javafx.scene.Node;

/** A vault's state as a picture. */
final class Badge {
  private Badge() {}

  static Node of(VaultState state, double size) {
    return Ui.badge(icon(state), size, tone(state));
  }

  static String tone(VaultState state) {
    return icon(state) == Icon.UNLOCKED ? "open" : icon(state) == Icon.LOCKED ? "shut" : "trouble";
  }

  private static Icon icon(VaultState state) {
    return switch (state) {
      case VaultState.Unlocked _, VaultState.Locking _, VaultState.Elsewhere _ -> Icon.UNLOCKED;
      case VaultState.Crashed _, VaultState.Unavailable _ -> Icon.WARNING;
      case VaultState.NotEnrolled _, VaultState.Revoked _ -> Icon.KEY;
      case VaultState.Waiting _ -> Icon.COMPUTER;
      case VaultState.Locked _, VaultState.Unlocking _, VaultState.Unknown _ -> Icon.LOCKED;
    };
  }
}
