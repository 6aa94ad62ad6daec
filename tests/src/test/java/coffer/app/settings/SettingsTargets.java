package coffer.app.settings;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fuzz.Target;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The app's settings. */
public final class SettingsTargets {
  private SettingsTargets() {}

  public static List<Target> of(Path work) {
    Path file = work.resolve("settings.json");
    var locks = new VaultSettings.Locks(15, true, false);
    // Under /dev/null, so that no path near it names anything.
    var vault =
        new VaultSettings(
            Path.of("/dev/null/vault"), Path.of("/dev/null/mount"), true, locks, false, true);
    String seed = SettingsJson.write(new Settings(Settings.Theme.DARK, List.of(vault)));
    Target.Parser parser =
        input -> {
          Files.deleteIfExists(work.resolve("settings.json.damaged"));
          SettingsFile.Loaded loaded = new SettingsFile(Files.write(file, input)).load();
          Settings settings = loaded.settings();
          assert SettingsJson.read(SettingsJson.write(settings)).theme() == settings.theme();
          return loaded.problem().isEmpty();
        };
    return List.of(
        new Target(
            "settings",
            Target.QUICK,
            List.of(seed.getBytes(UTF_8), seed.getBytes(UTF_16)),
            parser));
  }
}
