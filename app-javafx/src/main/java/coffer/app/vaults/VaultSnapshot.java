package coffer.app.vaults;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.settings.VaultSettings;
import coffer.mount.MountStatus;
import coffer.mount.Mounts;
import coffer.sgx.Request;
import coffer.vault.Devices;
import coffer.vault.Enrolment;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.nio.file.Path;
import java.util.Optional;

/** One look at a vault, from its process, the mount table and its folder. */
record VaultSnapshot(VaultState state, VaultKind kind) {
  /** May block for long, on a stopped process or a network folder. */
  static VaultSnapshot of(VaultSettings settings, VaultKind known, Services services)
      throws VaultException {
    Path path = settings.path();
    Mounts mounts = services.mounts();
    Optional<MountStatus> status = mounts.status(path);
    if (status.filter(MountStatus::needsPassword).isPresent()) {
      return new VaultSnapshot(
          new VaultState.Paused(), ofFolder(path, settings.readOnly(), services).kind);
    }
    if (status.isPresent()
        && known.mode().isPresent()
        && known.equals(known.unlockedAs(status.get()))) {
      return new VaultSnapshot(new VaultState.Unlocked(status.get()), known);
    }
    VaultSnapshot folder = ofFolder(path, settings.readOnly(), services);
    if (status.isPresent()) {
      return new VaultSnapshot(
          new VaultState.Unlocked(status.get()), folder.kind.unlockedAs(status.get()));
    }
    if (mounts.hasDeadMount(path)) {
      return new VaultSnapshot(new VaultState.Crashed(), folder.kind);
    }
    return mounts
        .mountPointOf(path)
        .map(at -> new VaultSnapshot(new VaultState.Elsewhere(at), folder.kind))
        .orElse(folder);
  }

  private static VaultSnapshot ofFolder(Path path, boolean readOnly, Services services) {
    if (!Vault.exists(path)) {
      return unavailable(Strings.get("unavailable.missing", path));
    }
    try {
      Vault vault = Vault.at(path, services.home());
      boolean lacksKey = vault instanceof SealedVault sealed && sealed.devices().lacksRecoveryKey();
      return new VaultSnapshot(
          enrolment(vault, readOnly),
          new VaultKind(
              Optional.of(vault.mode()), vault.protection(), lacksKey, vault.isSecondCopy()));
    } catch (VaultException e) {
      return unavailable(e.getMessage());
    }
  }

  private static VaultState enrolment(Vault vault, boolean readOnly) throws VaultException {
    try {
      vault.checkEnrolled(readOnly);
      return new VaultState.Locked();
    } catch (VaultException e) {
      if (e.reason() != Reason.NOT_ENROLLED || !(vault instanceof SealedVault sealed)) {
        throw e;
      }
      Devices devices = sealed.devices();
      if (devices.enrolment() == Enrolment.REVOKED) {
        return new VaultState.Revoked();
      }
      Optional<Request> pending = devices.pending();
      pending.ifPresent(own -> Challenges.answer(devices, own));
      return pending.isPresent()
          ? new VaultState.Waiting(pending.get().code())
          : new VaultState.NotEnrolled();
    }
  }

  private static VaultSnapshot unavailable(String why) {
    return new VaultSnapshot(new VaultState.Unavailable(why), VaultKind.UNKNOWN);
  }
}
