package coffer.app.vaults;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.mount.MountStatus;
import coffer.mount.Mounts;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.nio.file.Path;
import java.util.Optional;

/** One look at a vault, from its process, the mount table and its folder. */
record Sighting(VaultState state, VaultKind kind) {
  /** May block for long, on a stopped process or a network folder. */
  static Sighting of(Path path, VaultKind known, Services services) throws VaultException {
    Mounts mounts = services.mounts();
    Optional<MountStatus> status = mounts.status(path);
    if (status.isPresent() && known.mode().isPresent()) {
      return new Sighting(new VaultState.Unlocked(status.get()), known);
    }
    Sighting folder = ofFolder(path, services);
    if (status.isPresent()) {
      return new Sighting(new VaultState.Unlocked(status.get()), folder.kind);
    }
    if (mounts.hasDeadMount(path)) {
      return new Sighting(new VaultState.Crashed(), folder.kind);
    }
    return mounts
        .mountPointOf(path)
        .map(at -> new Sighting(new VaultState.Elsewhere(at), folder.kind))
        .orElse(folder);
  }

  private static Sighting ofFolder(Path path, Services services) {
    if (!Vault.exists(path)) {
      return unavailable(Strings.get("unavailable.missing", path));
    }
    try {
      Vault vault = Vault.at(path, services.home());
      return new Sighting(
          enrolment(vault), new VaultKind(Optional.of(vault.mode()), vault.protection()));
    } catch (VaultException e) {
      return unavailable(e.getMessage());
    }
  }

  private static VaultState enrolment(Vault vault) throws VaultException {
    try {
      vault.checkEnrolled();
      return new VaultState.Locked();
    } catch (VaultException e) {
      if (e.reason() != Reason.NOT_ENROLLED) {
        throw e;
      }
      return new VaultState.NotEnrolled();
    }
  }

  private static Sighting unavailable(String why) {
    return new Sighting(new VaultState.Unavailable(why), VaultKind.UNKNOWN);
  }
}
