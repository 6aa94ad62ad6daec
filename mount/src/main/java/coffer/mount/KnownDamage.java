package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import coffer.internal.JsonFormats;
import coffer.mount.MountStatus.Warning;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import com.google.common.hash.Hashing;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The stored files that a read has found damaged, remembered past locking. Each counts until the
 * file changes. It is only a reminder, so nothing fails if it cannot be read or written.
 */
public final class KnownDamage {
  private static final int MOST = 100;

  /** {@code version} tells that stored file from any that takes its place. */
  private record Note(String time, String storedPath, String problem, String version) {}

  private final Path vault;
  private final Path file;

  public KnownDamage(DeviceHome home, Path vault) {
    this.vault = vault;
    file =
        home.state()
            .resolve("damage/" + Hashing.sha256().hashString(vault.toString(), UTF_8) + ".json");
  }

  /** Oldest first. */
  public List<Warning> standing() {
    return notes().stream()
        .map(note -> new Warning(note.time, note.storedPath, note.problem, false))
        .toList();
  }

  /** For those that the user has dealt with. */
  public void forget(List<Warning> warnings) {
    forgetIf(note -> warnings.stream().anyMatch(one -> one.storedPath().equals(note.storedPath)));
  }

  void forgetAll() {
    forgetIf(_ -> true);
  }

  /** Leaves out a folder, whose contents may yet arrive without a change to it. */
  synchronized void add(Warning warning) {
    List<Note> notes = new ArrayList<>(notes());
    if (notes.size() < MOST
        && notes.stream().noneMatch(note -> note.storedPath.equals(warning.storedPath()))
        && versionOf(warning.storedPath()) instanceof String version) {
      notes.add(new Note(warning.time(), warning.storedPath(), warning.problem(), version));
      write(notes);
    }
  }

  private synchronized void forgetIf(Predicate<Note> ended) {
    List<Note> notes = new ArrayList<>(notes());
    if (notes.removeIf(ended)) {
      write(notes);
    }
  }

  private List<Note> notes() {
    try {
      Note[] notes = JsonFormats.COMPACT.fromJson(Files.readString(file), Note[].class);
      return Arrays.stream(Objects.requireNonNullElse(notes, new Note[0]))
          .filter(note -> note != null && note.storedPath != null && note.version != null)
          .filter(note -> note.version.equals(versionOf(note.storedPath)))
          .toList();
    } catch (IOException | JsonParseException _) {
      return List.of();
    }
  }

  private void write(List<Note> notes) {
    try {
      SafeFiles.createPrivateDirectories(Objects.requireNonNull(file.getParent()));
      SafeFiles.replace(file, JsonFormats.COMPACT.toJson(notes).getBytes(UTF_8));
    } catch (IOException _) {
      // The mount still shows its warning, and so will the next read.
    }
  }

  /** Without the change time, which a link to a spare moves, and the device, which a boot can. */
  private @Nullable String versionOf(String storedPath) {
    try {
      Path stored = vault.resolve(storedPath);
      return Files.isRegularFile(stored, NOFOLLOW_LINKS)
          ? new TreeMap<>(
                  Files.readAttributes(
                      stored, "unix:ino,size,lastModifiedTime,mode", NOFOLLOW_LINKS))
              .toString()
          : null;
    } catch (IOException | InvalidPathException _) {
      return null;
    }
  }
}
