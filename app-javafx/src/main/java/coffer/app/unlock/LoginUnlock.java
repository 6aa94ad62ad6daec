package coffer.app.unlock;

import coffer.app.core.Services;
import coffer.app.vaults.VaultList;
import coffer.app.vaults.VaultModel;
import java.util.function.Consumer;

/** Unlocks the vaults that are to be unlocked at login, and asks for what the keyring lacks. */
public final class LoginUnlock {
  private LoginUnlock() {}

  public static void run(VaultList vaults, Services services, Consumer<VaultModel> ask) {
    for (VaultModel vault : vaults.all) {
      if (vault.settings.get().unlockAtLogin()) {
        vault.whenSettled(() -> unlockOrAsk(vault, services, ask));
      }
    }
  }

  /** Unlocks with no window if the keyring has the password. */
  public static void unlockOrAsk(VaultModel vault, Services services, Consumer<VaultModel> ask) {
    if (vault.state.get().canUnlock() && vault.settings.get().passwordSaved()) {
      new UnlockModel(vault, services).submit(() -> ask.accept(vault));
    } else if (vault.status().isEmpty()) {
      ask.accept(vault);
    }
  }
}
