package coffer.app.settings;

import coffer.vault.SafeFiles;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Settings as JSON. A missing field takes its default; a wrong one is refused, never guessed at.
 */
final class SettingsJson {
  private static final int VERSION = 1;

  private SettingsJson() {}

  static String write(Settings settings) {
    JsonArray vaults = new JsonArray();
    for (VaultSettings vault : settings.vaults()) {
      JsonObject entry = new JsonObject();
      entry.addProperty("path", vault.path().toString());
      entry.addProperty("mountPoint", vault.mountPoint().toString());
      entry.addProperty("readOnly", vault.readOnly());
      entry.addProperty("idleMinutes", vault.locks().idleMinutes());
      entry.addProperty("lockOnScreenLock", vault.locks().onScreenLock());
      entry.addProperty("lockOnSuspend", vault.locks().onSuspend());
      entry.addProperty("unlockAtLogin", vault.unlockAtLogin());
      entry.addProperty("passwordSaved", vault.passwordSaved());
      vaults.add(entry);
    }
    JsonObject top = new JsonObject();
    top.addProperty("version", VERSION);
    top.addProperty("theme", settings.theme().name().toLowerCase(Locale.ROOT));
    top.add("vaults", vaults);
    return new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create().toJson(top) + "\n";
  }

  /** Throws some {@link RuntimeException} for text that is not settings of this version. */
  static Settings read(String text) {
    JsonObject top = JsonParser.parseString(text).getAsJsonObject();
    if (count(top, "version") > VERSION) {
      throw new JsonParseException("version");
    }
    String theme = top.has("theme") ? top.get("theme").getAsString() : "system";
    Map<Path, VaultSettings> vaults = new LinkedHashMap<>();
    for (JsonElement element : top.getAsJsonArray("vaults")) {
      JsonObject entry = element.getAsJsonObject();
      Path path = SafeFiles.canonical(path(entry, "path"));
      vaults.putIfAbsent(
          path,
          new VaultSettings(
              path,
              path(entry, "mountPoint"),
              flag(entry, "readOnly"),
              new VaultSettings.Locks(
                  count(entry, "idleMinutes"),
                  flag(entry, "lockOnScreenLock"),
                  flag(entry, "lockOnSuspend")),
              flag(entry, "unlockAtLogin"),
              flag(entry, "passwordSaved")));
    }
    return new Settings(
        Settings.Theme.valueOf(theme.toUpperCase(Locale.ROOT)), List.copyOf(vaults.values()));
  }

  private static Path path(JsonObject object, String name) {
    Path path = Path.of(object.get(name).getAsString());
    if (!path.isAbsolute()) {
      throw new JsonParseException(name);
    }
    return path;
  }

  private static boolean flag(JsonObject object, String name) {
    if (object.has(name) && !object.getAsJsonPrimitive(name).isBoolean()) {
      throw new JsonParseException(name);
    }
    return object.has(name) && object.get(name).getAsBoolean();
  }

  private static int count(JsonObject object, String name) {
    int count = object.has(name) ? object.get(name).getAsBigDecimal().intValueExact() : 0;
    if (count < 0) {
      throw new JsonParseException(name);
    }
    return count;
  }
}
