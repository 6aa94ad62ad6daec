package coffer.app.protection;

import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.password.SecretBuffer;
import coffer.app.vaults.VaultModel;
import coffer.mount.MountStatus;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.Optional;

/** Moves this computer's keys for a sealed vault to another protection. */
final class ProtectModel implements AutoCloseable {
  final ProtectionChoice choice;
  final SecretBuffer password = new SecretBuffer();
  final Progress progress;
  final Protection current;

  private final VaultModel vault;
  private final Services services;

  ProtectModel(VaultModel vault, Protection current, Services services) {
    this.vault = vault;
    this.current = current;
    this.services = services;
    choice = new ProtectionChoice(services);
    progress = new Progress(services);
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
          services.notices().show(current == Protection.SOFTWARE ? moved + " " + backups : moved);
          vault.reconsider();
          done.run();
        });
  }

  @Override
  public void close() {
    password.clear();
  }
}
