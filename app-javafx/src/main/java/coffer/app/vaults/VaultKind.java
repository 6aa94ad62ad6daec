package coffer.app.vaults;

import coffer.app.core.Strings;
import coffer.sgx.Protection;
import coffer.vault.Mode;
import java.util.Optional;

/** A vault's mode and protection; both empty while its folder cannot be read. */
public record VaultKind(Optional<Mode> mode, Optional<Protection> protection) {
  static final VaultKind UNKNOWN = new VaultKind(Optional.empty(), Optional.empty());

  public boolean isSealed() {
    return mode.equals(Optional.of(Mode.SEALED));
  }

  public String label() {
    if (!isSealed()) {
      return mode.isEmpty() ? "" : Strings.get("kind.cryptomator");
    }
    return protection
        .map(kind -> Strings.get("kind.sealedWith", kind))
        .orElse(Strings.get("kind.sealed"));
  }
}
