package coffer.files;

import coffer.internal.BytePaths;
import coffer.internal.PlainNames;
import coffer.vault.VaultException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Saves files and folders into a vault, each file all at once. The caller commits.
 *
 * @param cancelled asked often; the work fails once it says so
 */
public record Upload(Session session, Consumer<String> problems, BooleanSupplier cancelled) {
  private static final int PERMISSIONS = 0777;
  private static final int OWNER_ALL = 0700;

  /** A folder's contents go into {@code to}, beside what is there. It replaces files. */
  public void copy(Path source, String to) throws VaultException {
    try {
      if (Files.isDirectory(source)) {
        folder(source, to);
      } else {
        file(source, to);
      }
    } catch (IOException e) {
      throw VaultException.cannot("read " + source, e);
    }
  }

  private void folder(Path source, String to) throws IOException, VaultException {
    List<Path> children;
    try (Stream<Path> listed = Files.list(source)) {
      children = listed.sorted().toList();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
    requireDistinct(children);
    session.makeFolder(to, modeOf(source) | OWNER_ALL);
    for (Path child : children) {
      String path = Entry.join(to, BytePaths.text(source.relativize(child)));
      if (Files.isSymbolicLink(child)) {
        session.makeLink(path, BytePaths.text(Files.readSymbolicLink(child)));
      } else if (Files.readAttributes(child, BasicFileAttributes.class).isOther()) {
        problems.accept(child + " is no file, folder or link, and is left out.");
      } else {
        session.removeAnyLink(path); // It would lead the copy onto another file.
        copy(child, path);
      }
    }
  }

  private void file(Path source, String to) throws IOException, VaultException {
    try (FileChannel in = FileChannel.open(source)) {
      int mode = Files.isRegularFile(source) ? modeOf(source) : 0600;
      Session.Source contents = Streams.from(in, source.toString());
      var _ =
          session.write(
              to,
              mode,
              true,
              room -> {
                if (cancelled.getAsBoolean()) {
                  throw new VaultException("Cancelled.");
                }
                contents.fill(room);
              });
    }
  }

  private static void requireDistinct(List<Path> children) throws VaultException {
    Set<String> seen = new HashSet<>();
    for (Path child : children) {
      String name = BytePaths.text(child.subpath(child.getNameCount() - 1, child.getNameCount()));
      if (!seen.add(PlainNames.composed(name))) {
        throw new VaultException(
            child
                + " is there twice, with its accents spelled in two ways, and in a vault those are"
                + " one name. Rename one, or use `coffer import`, which keeps both.");
      }
    }
  }

  private static int modeOf(Path file) throws IOException {
    return (Integer) Files.getAttribute(file, "unix:mode") & PERMISSIONS;
  }
}
