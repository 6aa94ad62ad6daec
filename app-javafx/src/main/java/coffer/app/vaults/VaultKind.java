package coffer.app.vaults;

import coffer.app.core.Strings;
import coffer.mount.MountStatus;
import coffer.sgx.Protection;
import coffer.vault.Mode;
import java.util.Optional;

/**
 * A vault's mode and protection; both empty while its folder cannot be read.
 *
 * @param protection what the next unlock will use
 * @param inUse what guards its keys now, if it is unlocked
 */
public record VaultKind(
    Optional<Mode> mode,
    Optional<Protection> protection,
    boolean lacksRecoveryKey,
    boolean secondCopy,
    Optional<Protection> inUse) {
  static final VaultKind UNKNOWN = new VaultKind(Optional.empty(), Optional.empty(), false, false);

  public VaultKind(
      Optional<Mode> mode,
      Optional<Protection> protection,
      boolean lacksRecoveryKey,
      boolean secondCopy) {
    this(mode, protection, lacksRecoveryKey, secondCopy, Optional.empty());
  }

  VaultKind unlockedAs(MountStatus status) {
    return new VaultKind(
        mode, protection, lacksRecoveryKey, secondCopy, Optional.ofNullable(status.protection()));
  }

  public boolean isSealed() {
    return mode.equals(Optional.of(Mode.SEALED));
  }

  public String label() {
    if (!isSealed()) {
      return mode.isEmpty() ? "" : Strings.get("kind.cryptomator");
    }
    return inUse
        .or(() -> protection)
        .map(kind -> Strings.get("kind.sealedWith", shortName(kind)))
        .orElse(Strings.get("kind.sealed"));
  }

  private static String shortName(Protection protection) {
    return switch (protection) {
      case SGX, TPM -> protection.name();
      case SOFTWARE -> Strings.get("kind.software");
      case SGX_SIMULATED -> Strings.get("kind.simulated");
    };
  }
}
