package coffer.app.vaults;

import coffer.app.core.CloudFolders;
import coffer.app.core.Folders;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds the vaults that lie near the top of the folders that sync clients keep. */
public final class Discovery {
  private static final int DEPTH = 3;
  private static final int MOST = 30;
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  private Discovery() {}

  /** Blocks, but gives up on a large or slow drive. The nearest come first. */
  public static List<Path> find(Folders folders, Set<Path> listed) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    List<Path> level =
        new ArrayList<>(
            CloudFolders.find(folders).stream().map(CloudFolders.Synced::path).toList());
    level.add(folders.store());
    Set<Path> found = new LinkedHashSet<>();
    for (int depth = 0; depth <= DEPTH; depth++) {
      List<Path> next = new ArrayList<>();
      for (Path folder : level) {
        if (System.nanoTime() - deadline > 0) {
          break;
        } else if (Vault.exists(folder)) {
          found.add(SafeFiles.canonical(folder));
        } else if (depth < DEPTH) {
          next.addAll(below(folder));
        }
      }
      level = next;
    }
    return found.stream().filter(vault -> !listed.contains(vault)).limit(MOST).toList();
  }

  private static List<Path> below(Path folder) {
    try {
      return SafeFiles.list(folder).stream()
          .sorted()
          .filter(
              child ->
                  !Folders.nameOf(child).startsWith(".")
                      && Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS))
          .toList();
    } catch (IOException | UncheckedIOException _) {
      return List.of();
    }
  }
}
