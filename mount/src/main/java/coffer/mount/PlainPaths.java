package coffer.mount;

import coffer.internal.BytePaths;
import coffer.sgx.NameBytes;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Paths inside a vault, whose names may be any {@link NameBytes}. */
public final class PlainPaths {
  private PlainPaths() {}

  public static Path parse(String text) {
    return BytePaths.parse(text);
  }

  /** From the top of the vault, if the path goes through its mount point; else as it is. */
  static String inside(Path vault, String path) throws VaultException {
    return belowMountPoint(vault, parse(path))
        .map(below -> "/" + BytePaths.text(below))
        .orElse(path);
  }

  /** The path from the top of the vault, of one that may go through its mount point. */
  static Path fromTop(Path vault, Path path) throws VaultException {
    return belowMountPoint(vault, path).orElse(path.normalize());
  }

  /** Empty unless the path goes through the vault's mount point. */
  static Optional<Path> belowMountPoint(Path vault, Path path) throws VaultException {
    Path absolute = withCanonicalParent(path);
    return MountTable.aliveOf(SafeFiles.canonical(vault))
        .map(MountTable.Mount::mountPoint)
        .filter(absolute::startsWith)
        .map(mountPoint -> mountPoint.relativize(absolute));
  }

  /** The path relative to the vault, if it names something stored there. */
  static Optional<Path> stored(Path vault, Path path) {
    Path absolute = withCanonicalParent(path);
    if (absolute.startsWith(vault.resolve("d"))) {
      return Optional.of(vault.relativize(absolute));
    }
    boolean underData = path.startsWith("d") && path.getNameCount() > 2;
    return underData && Files.exists(vault.resolve(path)) ? Optional.of(path) : Optional.empty();
  }

  /** A link in the vault is to be located itself, not followed. */
  private static Path withCanonicalParent(Path path) {
    Path absolute = path.toAbsolutePath().normalize();
    Path parent = absolute.getParent();
    return parent == null ? absolute : SafeFiles.canonical(parent).resolve(absolute.getFileName());
  }
}
