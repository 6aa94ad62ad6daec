package coffer.app.vaults;

import coffer.app.core.Strings;
import coffer.mount.MountStatus;
import java.nio.file.Path;

/** Where a vault stands, as far as the app knows. */
public sealed interface VaultState {
  /** Not looked at yet. */
  record Unknown() implements VaultState {}

  record Locked() implements VaultState {}

  record Unlocking() implements VaultState {}

  record Unlocked(MountStatus status) implements VaultState {}

  record Locking() implements VaultState {}

  /** Its process died, and left a mount that answers nothing. */
  record Crashed() implements VaultState {}

  /** Still mounted, but SGX has lost its keys, and its programs wait for the password. */
  record Paused() implements VaultState {}

  /** Sealed, and this computer has no keys for it. */
  record NotEnrolled() implements VaultState {}

  /** This computer has asked to join, and the code has to be typed on an enrolled one. */
  record Waiting(String code) implements VaultState {}

  /** This computer gets no new keys, and may only read. */
  record Revoked() implements VaultState {}

  /** Served by a process of another user or another {@code COFFER_HOME}. */
  record Elsewhere(Path mountPoint) implements VaultState {}

  /** Its folder is gone, or cannot be read as a vault. */
  record Unavailable(String why) implements VaultState {}

  default boolean canUnlock() {
    return this instanceof Locked || this instanceof Crashed || this instanceof Paused;
  }

  default boolean isChanging() {
    return this instanceof Unlocking || this instanceof Locking;
  }

  default String label() {
    return switch (this) {
      case Unknown _ -> Strings.get("state.unknown");
      case Locked _ -> Strings.get("state.locked");
      case Unlocking _ -> Strings.get("state.unlocking");
      case Unlocked(var status) ->
          Strings.get(status.readOnly() ? "state.readOnly" : "state.unlocked");
      case Locking _ -> Strings.get("state.locking");
      case Crashed _ -> Strings.get("state.crashed");
      case Paused _ -> Strings.get("state.paused");
      case NotEnrolled _ -> Strings.get("state.notEnrolled");
      case Waiting _ -> Strings.get("state.waiting");
      case Revoked _ -> Strings.get("state.revoked");
      case Elsewhere _ -> Strings.get("state.elsewhere");
      case Unavailable _ -> Strings.get("state.unavailable");
    };
  }
}
