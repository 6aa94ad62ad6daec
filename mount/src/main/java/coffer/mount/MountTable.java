package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.mount.fuse.FuseServer;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Coffer's mounts as the kernel lists them, whoever made them and whether or not they answer. */
final class MountTable {
  private static final Path FILE = Path.of("/proc/self/mountinfo");
  private static final Pattern ESCAPE = Pattern.compile("\\\\([0-3][0-7][0-7])");

  /** {@code past} if it shows an earlier moment of the vault. */
  record Mount(int id, Path mountPoint, Path vault, boolean readOnly, boolean past) {
    /** Whether its process is gone. Another user's mount denies us, and counts as alive. */
    boolean isDead() {
      try (var _ = Descriptor.openDirectory(mountPoint)) {
        return false;
      } catch (PosixException e) {
        return e.errno() == Errno.ENOTCONN || e.errno() == Errno.ECONNABORTED;
      }
    }
  }

  private MountTable() {}

  static List<Mount> read() throws VaultException {
    try {
      return parse(new String(Files.readAllBytes(FILE), UTF_8));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.read", FILE), e);
    }
  }

  /** The newest that matches, of those that show a vault as it is. */
  static Optional<Mount> find(Predicate<Mount> matches) throws VaultException {
    return read().reversed().stream().filter(mount -> !mount.past).filter(matches).findFirst();
  }

  static Optional<Mount> at(Path mountPoint) throws VaultException {
    return read().reversed().stream()
        .filter(mount -> mount.mountPoint.equals(mountPoint))
        .findFirst();
  }

  static Optional<Mount> aliveOf(Path vault) throws VaultException {
    return find(mount -> mount.vault.equals(vault) && !mount.isDead());
  }

  static List<Mount> parse(String table) {
    List<Mount> mounts = new ArrayList<>();
    for (String line : Splitter.on('\n').omitEmptyStrings().split(table)) {
      List<String> fields = Splitter.on(' ').splitToList(line);
      int type = fields.indexOf("-") + 1;
      boolean past = fields.get(type).equals(FuseServer.PAST_TYPE);
      if (past || fields.get(type).equals(FuseServer.TYPE)) {
        mounts.add(
            new Mount(
                Integer.parseInt(fields.get(0)),
                path(fields.get(4)),
                path(fields.get(type + 1)),
                fields.get(5).startsWith("ro"),
                past));
      }
    }
    return mounts;
  }

  private static Path path(String escaped) {
    return Path.of(
        ESCAPE
            .matcher(escaped)
            .replaceAll(
                m ->
                    Matcher.quoteReplacement(Character.toString(Integer.parseInt(m.group(1), 8)))));
  }
}
