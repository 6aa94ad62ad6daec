package coffer.mount;

import coffer.vault.SafeFiles;
import java.nio.file.Path;
import java.time.Duration;

/**
 * What to mount, where and how. Both paths are made canonical.
 *
 * @param idleLock how long without use until the vault locks itself; zero for never
 */
public record MountOptions(
    Path vault, Path mountPoint, boolean readOnly, boolean allowOther, Duration idleLock) {
  public MountOptions {
    vault = SafeFiles.canonical(vault);
    mountPoint = SafeFiles.canonical(mountPoint);
  }
}
