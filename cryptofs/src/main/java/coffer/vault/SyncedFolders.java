package coffer.vault;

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
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** Finds the folders that sync clients keep, from their settings and by their usual names. */
public final class SyncedFolders {
  /** A folder, and the service that syncs it. */
  public record Folder(String service, Path path) {}

  private static final Pattern NEXTCLOUD = Pattern.compile("(?m)\\\\localPath=\"?(.+?)\"?$");
  private static final Pattern ONEDRIVE = Pattern.compile("(?m)^\\s*sync_dir\\s*=\\s*\"(.+)\"");
  private static final Map<String, Pattern> USUAL_NAMES =
      Map.of(
          "Dropbox", Pattern.compile("(?i)dropbox( \\(.+\\))?"),
          "Google Drive", Pattern.compile("(?i)google[ _-]?drive|gdrive|my drive"),
          "Nextcloud", Pattern.compile("(?i)nextcloud\\d*"),
          "OneDrive", Pattern.compile("(?i)onedrive( - .+)?"));

  private final Path home;
  private final Path config;
  private final Map<Path, Folder> found = new LinkedHashMap<>();

  private SyncedFolders(Path home, Path config) {
    this.home = home;
    this.config = config;
  }

  public static SyncedFolders fromEnvironment() {
    Map<String, String> environment = System.getenv();
    return find(
        DeviceHome.userHome(environment),
        DeviceHome.configBase(environment),
        DeviceHome.stateBase(environment));
  }

  /** Takes the user's home folder, and their XDG folders for settings and for state. */
  public static SyncedFolders find(Path home, Path config, Path state) {
    SyncedFolders search = new SyncedFolders(home, config);
    search.dropbox();
    search.configured("Nextcloud", "Nextcloud/nextcloud.cfg", NEXTCLOUD);
    search.configured("OneDrive", "onedrive/config", ONEDRIVE);
    search.syncthing(state);
    search.syncthing(config);
    search.byName();
    return search;
  }

  public List<Folder> all() {
    return found.values().stream().sorted(Comparator.comparing(Folder::service)).toList();
  }

  /** The synced folder that a path lies in, if any. No key belongs there. */
  public Optional<Folder> around(Path path) {
    Path real = SafeFiles.canonical(path);
    return all().stream()
        .filter(synced -> real.startsWith(synced.path))
        .findFirst()
        .or(
            () ->
                Stream.iterate(real, Objects::nonNull, Path::getParent)
                    .filter(above -> Files.exists(above.resolve(".stfolder")))
                    .findFirst()
                    .map(above -> new Folder("Syncthing", above)));
  }

  /** The same for a mount point, into which it does not look. */
  public Optional<Folder> aroundMountPoint(Path mountPoint) {
    return Optional.ofNullable(found.get(mountPoint))
        .or(() -> Optional.ofNullable(mountPoint.getParent()).flatMap(this::around));
  }

  private void dropbox() {
    try {
      String info = Files.readString(home.resolve(".dropbox/info.json"));
      for (JsonElement account : JsonParser.parseString(info).getAsJsonObject().asMap().values()) {
        add("Dropbox", account.getAsJsonObject().get("path").getAsString());
      }
    } catch (IOException | RuntimeException _) {
      // Not installed, or not understood. The usual name may still find it.
    }
  }

  private void configured(String service, String file, Pattern setting) {
    try {
      String text = Files.readString(config.resolve(file));
      setting.matcher(text).results().forEach(match -> add(service, match.group(1)));
    } catch (IOException | InvalidPathException _) {
      // As for Dropbox.
    }
  }

  private void syncthing(Path base) {
    try (InputStream in = Files.newInputStream(base.resolve("syncthing/config.xml"))) {
      XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
      factory.setProperty(XMLInputFactory.SUPPORT_DTD, false); // An entity could fetch anything.
      XMLStreamReader xml = factory.createXMLStreamReader(in);
      for (int depth = 0; xml.hasNext(); xml.next()) {
        depth += xml.isStartElement() ? 1 : xml.isEndElement() ? -1 : 0;
        // The one that lies deeper is only a template for new folders.
        if (xml.isStartElement() && depth == 2 && xml.getLocalName().equals("folder")) {
          add("Syncthing", Objects.requireNonNullElse(xml.getAttributeValue(null, "path"), ""));
        }
      }
    } catch (IOException | XMLStreamException | InvalidPathException _) {
      // As for Dropbox.
    }
  }

  private void byName() {
    try {
      for (Path child : SafeFiles.list(home)) {
        USUAL_NAMES.forEach(
            (service, name) -> {
              if (name.matcher(home.relativize(child).toString()).matches()) {
                add(service, child.toString());
              }
            });
      }
    } catch (IOException _) {
      // The user can still choose any folder.
    }
    if (Files.exists(home.resolve("Sync/.stfolder"))) {
      add("Syncthing", "Sync");
    }
  }

  private void add(String service, String text) {
    Path path =
        SafeFiles.canonical(home.resolve(text.strip().replaceFirst("^~(/+|$)", "")).normalize());
    if (!text.isBlank() && Files.isDirectory(path)) {
      found.putIfAbsent(path, new Folder(service, path));
    }
  }
}
