package coffer.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.internal.JsonFormats;
import coffer.posix.Descriptor;
import coffer.posix.PosixException;
import coffer.posix.RefusedException;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import com.google.common.hash.Hashing;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * This device's note of which vault it is copying into which. A vault is known by the stored path
 * of its top folder: that follows from its keys, and can be looked for without a password.
 *
 * @param token sets this conversion's own files apart from any that the user has
 * @param targetTop empty until the new vault exists, and its recovery key has been handed over
 * @param keyHash of the last recovery key that was handed over, or empty
 */
record Plan(int version, String token, String sourceTop, String targetTop, String keyHash) {
  private static final int VERSION = 1; // Of its CopyLog too.

  Plan(String token, String sourceTop, String targetTop, String keyHash) {
    this(VERSION, token, sourceTop, targetTop, keyHash);
  }

  /** Empty too if it is damaged, which costs a new start and no data. */
  static Optional<Plan> read(DeviceHome home, Path target) throws IOException {
    try {
      Path file = file(home, target, ".json");
      Plan plan =
          JsonFormats.COMPACT.fromJson(new String(Files.readAllBytes(file), UTF_8), Plan.class);
      if (plan != null && plan.version > VERSION) {
        throw RefusedException.tooNew(Messages.get("part.ownFile", file));
      }
      return Optional.ofNullable(plan).filter(Plan::isWhole);
    } catch (NoSuchFileException | JsonParseException _) {
      return Optional.empty();
    }
  }

  static Path copyLog(DeviceHome home, Path target) {
    return file(home, target, ".copied");
  }

  void save(DeviceHome home, Path target) throws IOException {
    SafeFiles.createPrivateDirectories(folder(home));
    SafeFiles.replace(
        file(home, target, ".json"), JsonFormats.COMPACT.toJson(this).getBytes(UTF_8));
  }

  /** Where the new vault is made, so that a half-made one can be told from anybody's files. */
  Path staging(Path target) {
    return target.resolve(stagingName());
  }

  String stagingName() {
    return ".creating-" + token;
  }

  /** Whether the folder holds the vault that this plan made. */
  boolean isMadeIn(Path target) {
    return !targetTop.isEmpty()
        && (hasFolder(target, targetTop) || hasFolder(target, stagingName() + '/' + targetTop));
  }

  /** Follows no link in the vault. */
  static boolean hasFolder(Path vault, String stored) {
    try (Descriptor top = Descriptor.openDirectory(vault)) {
      return top.place().resolve(stored).statIfExists() instanceof Stat stat && stat.isDirectory();
    } catch (PosixException _) {
      return false;
    }
  }

  private boolean isWhole() {
    return token != null
        && token.matches("[0-9a-f]+")
        && sourceTop != null
        && targetTop != null
        && keyHash != null;
  }

  private static Path folder(DeviceHome home) {
    return home.state().resolve("conversions");
  }

  private static Path file(DeviceHome home, Path target, String suffix) {
    return folder(home).resolve(Hashing.sha256().hashString(target.toString(), UTF_8) + suffix);
  }
}
