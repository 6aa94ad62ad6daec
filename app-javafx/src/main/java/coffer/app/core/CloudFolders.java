package coffer.app.core;

import coffer.vault.SafeFiles;
import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.w3c.dom.Element;

/** Finds the folders that sync clients keep, from their settings and by their usual names. */
public final class CloudFolders {
  /** A folder, and the service that syncs it. */
  public record Synced(String service, Path path) {}

  private static final Pattern NEXTCLOUD = Pattern.compile("(?m)\\\\localPath=\"?(.+?)\"?$");
  private static final Pattern ONEDRIVE = Pattern.compile("(?m)^\\s*sync_dir\\s*=\\s*\"(.+)\"");
  private static final Map<String, Pattern> USUAL_NAMES =
      Map.of(
          "Dropbox", Pattern.compile("(?i)dropbox( \\(.+\\))?"),
          "Google Drive", Pattern.compile("(?i)google[ _-]?drive|gdrive|my drive"),
          "Nextcloud", Pattern.compile("(?i)nextcloud\\d*"),
          "OneDrive", Pattern.compile("(?i)onedrive( - .+)?"));

  private final Folders folders;
  private final Map<Path, Synced> found = new LinkedHashMap<>();

  private CloudFolders(Folders folders) {
    this.folders = folders;
  }

  public static List<Synced> find(Folders folders) {
    CloudFolders search = new CloudFolders(folders);
    search.dropbox();
    search.configured("Nextcloud", "Nextcloud/nextcloud.cfg", NEXTCLOUD);
    search.configured("OneDrive", "onedrive/config", ONEDRIVE);
    search.syncthing(folders.state());
    search.syncthing(folders.config());
    search.byName();
    return search.found.values().stream().sorted(Comparator.comparing(Synced::service)).toList();
  }

  /** The synced folder that a path lies in, if any. */
  public static Optional<Synced> around(Path path, Folders folders) {
    Path real = SafeFiles.canonical(path);
    return find(folders).stream().filter(synced -> real.startsWith(synced.path)).findFirst();
  }

  private void dropbox() {
    try {
      String info = Files.readString(folders.home().resolve(".dropbox/info.json"));
      for (JsonElement account : JsonParser.parseString(info).getAsJsonObject().asMap().values()) {
        add("Dropbox", account.getAsJsonObject().get("path").getAsString());
      }
    } catch (IOException | RuntimeException _) {
      // Not installed, or not understood. The usual name may still find it.
    }
  }

  private void configured(String service, String file, Pattern setting) {
    try {
      String text = Files.readString(folders.config().resolve(file));
      setting.matcher(text).results().forEach(match -> add(service, match.group(1)));
    } catch (IOException | InvalidPathException _) {
      // As for Dropbox.
    }
  }

  private void syncthing(Path base) {
    try (InputStream in = Files.newInputStream(base.resolve("syncthing/config.xml"))) {
      for (Element folder : Xml.children(in, "folder")) {
        add("Syncthing", folder.getAttribute("path"));
      }
    } catch (IOException | InvalidPathException _) {
      // As for Dropbox.
    }
  }

  private void byName() {
    try {
      for (Path child : SafeFiles.list(folders.home())) {
        USUAL_NAMES.forEach(
            (service, name) -> {
              if (name.matcher(Folders.nameOf(child)).matches()) {
                add(service, child.toString());
              }
            });
      }
    } catch (IOException _) {
      // The user can still choose any folder.
    }
    if (Files.exists(folders.home().resolve("Sync/.stfolder"))) {
      add("Syncthing", "Sync");
    }
  }

  private void add(String service, String text) {
    Path path = SafeFiles.canonical(folders.expand(text));
    if (!text.isBlank() && Files.isDirectory(path)) {
      found.putIfAbsent(path, new Synced(service, path));
    }
  }
}
