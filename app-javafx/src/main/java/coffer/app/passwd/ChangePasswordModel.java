package coffer.app.passwd;

import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.password.NewPassword;
import coffer.app.password.SecretBuffer;
import coffer.app.settings.VaultSettings;
import coffer.app.unlock.SavedPassword;
import coffer.app.vaults.VaultModel;
import coffer.sgx.Password;
import coffer.vault.Vault;

/** Changes a vault's password, and the keyring's copy of it. */
final class ChangePasswordModel implements AutoCloseable {
  final SecretBuffer current = new SecretBuffer();
  final NewPassword next;
  final Progress progress;

  private final VaultModel vault;
  private final Services services;

  ChangePasswordModel(VaultModel vault, Services services) {
    this.vault = vault;
    this.services = services;
    next = new NewPassword(services.worker());
    progress = new Progress(services);
  }

  void submit(Runnable done) {
    progress.attempt(() -> change(next.chosen(), done));
  }

  private void change(Password chosen, Runnable done) {
    Password old = current.toPassword();
    VaultSettings settings = vault.settings.get();
    progress.run(
        () -> {
          try (chosen;
              old) {
            Vault found = Vault.at(settings.path(), services.home());
            found.changePassword(old, chosen);
            services.warnOfOlderKeyFiles(found);
            if (settings.passwordSaved()) {
              SavedPassword.save(vault, settings.path(), chosen, services);
            }
          }
        },
        () -> {
          services.notices().show(Strings.get("passwd.done", vault.name()));
          done.run();
        });
  }

  @Override
  public void close() {
    current.clear();
    next.close();
  }
}
