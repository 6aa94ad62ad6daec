package coffer.sync;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.internal.JsonFormats;
import coffer.posix.Descriptor;
import coffer.posix.RefusedException;
import coffer.sgx.internal.Messages;
import coffer.sync.remote.Rclone;
import coffer.sync.remote.Remote;
import coffer.sync.remote.RemoteName;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.hash.Hashing;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A vault's tie to its remote, which this device keeps in its data folder.
 *
 * @param folder holds the link's files
 */
public record Link(Path folder, Path vault, Stored stored) {
  /** What a user can set. */
  public record Settings(boolean paused, @Nullable String bandwidth, int pollSeconds) {
    static final Settings DEFAULT = new Settings(false, null, 15);
  }

  /**
   * The file. It can hold a credential, if the remote is a connection string.
   *
   * @param inode of the vault's folder, by which the link follows a move
   * @param config the value of {@code RCLONE_CONFIG} when it was made
   * @param drive the mount point that held the remote then, if that is a plain folder
   */
  public record Stored(
      int version,
      String vault,
      long inode,
      Mode mode,
      String remote,
      @Nullable String config,
      Remote.Abilities abilities,
      @Nullable String drive,
      Settings settings) {
    Stored at(Path path, Settings changed) {
      return new Stored(
          version, path.toString(), inode, mode, remote, config, abilities, drive, changed);
    }

    @Override
    public String toString() {
      return vault;
    }
  }

  static final int VERSION = 1;
  static final String FILE = "link.json";
  private static final String FOLDER = "links";

  /** Takes a path with its links resolved. Empty unless that vault is linked. */
  public static Optional<Link> find(DeviceHome home, Path vault) throws VaultException {
    Path folder = folderOf(home, vault);
    try {
      if (Files.notExists(folder.resolve(FILE))) {
        followMove(folder, vault);
      }
      return read(folder).map(stored -> new Link(folder, vault, stored));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.read", folder.resolve(FILE)), e);
    }
  }

  /** For a vault that has to be linked. */
  public static Link require(DeviceHome home, Path vault) throws VaultException {
    if (find(home, vault).orElse(null) instanceof Link link) {
      return link;
    }
    var _ = Vault.at(vault, home); // Which says if it is no vault at all.
    throw new VaultException(Messages.get("link.none", vault));
  }

  /** Whether this device has linked any vault. */
  public static boolean anyIn(DeviceHome home) {
    try {
      return SafeFiles.list(home.data().resolve(FOLDER)).stream()
          .anyMatch(folder -> Files.exists(folder.resolve(FILE)));
    } catch (IOException _) {
      return false;
    }
  }

  static Path folderOf(DeviceHome home, Path vault) {
    String name = Hashing.sha256().hashString(vault.toString(), UTF_8).toString().substring(0, 32);
    return home.data().resolve(FOLDER).resolve(name);
  }

  public RemoteName remote() {
    return new RemoteName(stored.remote);
  }

  public Settings settings() {
    return stored.settings;
  }

  public Duration poll() {
    return Duration.ofSeconds(stored.settings.pollSeconds);
  }

  public void change(Settings settings) throws VaultException {
    new Link(folder, vault, stored.at(vault, settings)).save();
  }

  /** Empty once it has been undone. */
  Optional<Link> reread() throws IOException {
    return read(folder).map(now -> new Link(folder, vault, now));
  }

  /** A unit or the app lacks the variable that the user's shell had. */
  Rclone.Options options() {
    String config = System.getenv("RCLONE_CONFIG") == null ? stored.config : null;
    return new Rclone.Options(remote(), config, stored.settings.bandwidth);
  }

  void save() throws VaultException {
    try {
      SafeFiles.replace(folder.resolve(FILE), JsonFormats.READABLE.toJson(stored).getBytes(UTF_8));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.write", folder), e);
    }
  }

  static long inodeOf(Path vault) throws IOException {
    try (Descriptor opened = Descriptor.openDirectory(vault)) {
      return opened.place().stat().lastingInode();
    }
  }

  private static void followMove(Path folder, Path vault) throws IOException {
    Path all = folder.resolve("..").normalize();
    for (Path other : Files.isDirectory(vault) ? SafeFiles.list(all) : List.<Path>of()) {
      try {
        if (read(other).orElse(null) instanceof Stored old
            && Files.notExists(Path.of(old.vault))
            && old.inode == inodeOf(vault)
            && !wasMadeAfter(vault, other.resolve(FILE))
            && Vault.exists(vault)) {
          Files.move(other, folder);
          new Link(folder, vault, old.at(vault, old.settings)).save();
          return;
        }
      } catch (IOException | VaultException _) {
        // Another vault's, whose own commands say what is wrong with it.
      }
    }
  }

  /** A new folder often gets the inode of one that has just been deleted. */
  private static boolean wasMadeAfter(Path vault, Path link) throws IOException {
    BasicFileAttributes folder = Files.readAttributes(vault, BasicFileAttributes.class);
    // Where no time of birth is kept, that of the last change stands in for it.
    return !folder.creationTime().equals(folder.lastModifiedTime())
        && folder.creationTime().compareTo(Files.getLastModifiedTime(link)) > 0;
  }

  private static Optional<Stored> read(Path folder) throws IOException {
    try {
      Stored stored =
          JsonFormats.COMPACT.fromJson(Files.readString(folder.resolve(FILE)), Stored.class);
      if (stored != null && stored.version > VERSION) {
        throw RefusedException.tooNew(Messages.get("part.link"));
      }
      if (stored != null
          && Stream.of(stored.vault, stored.mode, stored.remote, stored.abilities, stored.settings)
              .allMatch(Objects::nonNull)
          && stored.settings.pollSeconds > 0) {
        return Optional.of(stored);
      }
    } catch (NoSuchFileException _) {
      return Optional.empty();
    } catch (JsonParseException | CharacterCodingException _) {
      // Refused below.
    }
    throw new RefusedException(Messages.get("link.damaged"));
  }
}
