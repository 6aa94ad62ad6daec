package coffer.app.protection;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.VaultForm;
import coffer.app.password.SecretBuffer;
import coffer.app.vaults.VaultModel;
import coffer.mount.MountStatus;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.Optional;

/** Moves this computer's keys for a sealed vault to another protection. */
final class ProtectModel extends VaultForm {
  final ProtectionChoice choice = new ProtectionChoice(services);
  final SecretBuffer password = wiped(new SecretBuffer(), SecretBuffer::clear);
  final Protection current;

  ProtectModel(VaultModel vault, Protection current, Services services) {
    super(vault, services);
    this.current = current;
  }

  /** Empty while the vault is locked. Moving the stored keys does not change it. */
  Optional<Protection> inUse() {
    return vault.status().map(MountStatus::protection);
  }

  void submit(Runnable done) {
    Protection next = choice.chosen.get();
    if (next == null || next == current) {
      progress.fail(new VaultException(Strings.get("protect.same")));
      return;
    }
    Path path = vault.path();
    Password typed = password.take();
    progress.run(
        () -> {
          try (typed) {
            services.sealed(path).protect(next, typed);
          }
        },
        () -> {
          String moved =
              inUse().orElse(next) == next
                  ? Strings.get("protect.done", vault.name(), ProtectionChoice.name(next))
                  : Strings.get("protect.doneLater", vault.name(), ProtectionChoice.name(next));
          String backups = Strings.get("protect.backups", services.home().data());
          notice(current == Protection.SOFTWARE ? moved + " " + backups : moved);
          vault.reconsider();
          done.run();
        });
  }
}
