package coffer.app.window;

import coffer.app.ui.Icon;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.VaultState;
import javafx.scene.Node;

/** How a vault stands, as a picture. */
final class Badge {
  private Badge() {}

  static Node of(VaultModel vault, double size) {
    return Ui.badge(icon(vault), size, tone(vault));
  }

  /** A style class. */
  static String tone(VaultModel vault) {
    return switch (vault.safety.standing.get().tone()) {
      case GOOD -> "open";
      case MOVING -> "moving";
      case PLAIN -> vault.status().isPresent() ? "moving" : "shut";
      case TROUBLE -> "trouble";
    };
  }

  private static Icon icon(VaultModel vault) {
    return switch (vault.state.get()) {
      case VaultState.Unlocked _ ->
          switch (vault.safety.standing.get().tone()) {
            case GOOD -> Icon.DONE;
            case MOVING -> Icon.SYNC;
            case PLAIN -> Icon.UNLOCKED;
            case TROUBLE -> Icon.WARNING;
          };
      case VaultState.Locking _, VaultState.Elsewhere _ -> Icon.UNLOCKED;
      case VaultState.Crashed _, VaultState.Paused _, VaultState.Unavailable _ -> Icon.WARNING;
      case VaultState.NotEnrolled _, VaultState.Revoked _ -> Icon.KEY;
      case VaultState.Waiting _ -> Icon.COMPUTER;
      case VaultState.Locked _, VaultState.Unlocking _, VaultState.Unknown _ -> Icon.LOCKED;
    };
  }
}
