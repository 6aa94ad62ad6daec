package coffer.mount;

import coffer.vault.SafeFiles;
import java.nio.file.Path;
import java.time.Duration;

/**
 * What to mount, where and how. Both paths are made canonical.
 *
 * @param idleLock how long without use until the vault locks itself; zero for never
 * @param noExec whether the kernel refuses to run programs from the mount
 */
public record MountOptions(
    Path vault,
    Path mountPoint,
    boolean readOnly,
    boolean allowOther,
    Duration idleLock,
    boolean noExec) {
  public MountOptions {
    vault = SafeFiles.canonical(vault);
    mountPoint = SafeFiles.canonical(mountPoint);
  }

  public MountOptions(
      Path vault, Path mountPoint, boolean readOnly, boolean allowOther, Duration idleLock) {
    this(vault, mountPoint, readOnly, allowOther, idleLock, /* noExec= */ false);
  }
}
