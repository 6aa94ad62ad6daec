package coffer.app.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.app.core.Folders;
import coffer.vault.SafeFiles;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsFileTest {
  private static final Settings SAMPLE =
      new Settings(
          Settings.Theme.DARK,
          List.of(
              new VaultSettings(
                  Path.of("/nowhere/Bücher \"1\""),
                  Path.of("/mnt/b"),
                  true,
                  new VaultSettings.Locks(15, true, false),
                  false,
                  true)));

  @TempDir Path folder;

  @Test
  void whatIsSavedIsLoadedAndALinkStaysALink() throws Exception {
    Path real = Files.writeString(folder.resolve("dotfile"), "{\"vaults\": []}");
    Path link = Files.createSymbolicLink(folder.resolve("settings.json"), real);
    new SettingsFile(link).save(SAMPLE);
    assertThat(new SettingsFile(real).load())
        .isEqualTo(new SettingsFile.Loaded(SAMPLE, Optional.empty()));
    assertThat(link).isSymbolicLink();
    assertThat(SafeFiles.list(folder)).containsExactly(real, link);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void anEditorsMarkAndLineEndsAreRead(String charset) throws Exception {
    String text = "\uFEFF" + SettingsJson.write(SAMPLE).replace("\n", "\r\n");
    Path file = Files.writeString(folder.resolve("settings.json"), text, Charset.forName(charset));
    assertThat(new SettingsFile(file).load().settings()).isEqualTo(SAMPLE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "[]",
        "{\"vaults\": [null]}",
        "{\"vaults\": [{\"path\": \"relative\", \"mountPoint\": \"/m\"}]}",
        "{\"vaults\": [{\"path\": \"/v\", \"mountPoint\": \"/m\", \"readOnly\": \"yes\"}]}",
        "{\"vaults\": [{\"path\": \"/v\", \"mountPoint\": \"/m\", \"idleMinutes\": 0.5}]}",
        "{\"vaults\": [{\"path\": \"/v\", \"mountPoint\": \"/m\", \"idleMinutes\": -1}]}"
      })
  void damageIsSetAsideBesideEarlierDamage(String text) throws Exception {
    Path earlier = Files.writeString(folder.resolve("settings.json.damaged"), "earlier");
    SettingsFile file = new SettingsFile(Files.writeString(folder.resolve("settings.json"), text));
    SettingsFile.Loaded loaded = file.load();
    file.save(SAMPLE);
    assertThat(loaded.settings()).isEqualTo(Settings.EMPTY);
    assertThat(loaded.problem().orElseThrow()).contains("settings.json.damaged-2");
    assertThat(folder.resolve("settings.json.damaged-2")).hasContent(text);
    assertThat(earlier).hasContent("earlier");
  }

  @Test
  void aNewerVersionsSettingsAreLeftAsTheyAre() throws Exception {
    Path path = Files.writeString(folder.resolve("settings.json"), "{\"version\": 2}");
    SettingsFile file = new SettingsFile(path);
    assertThat(file.load().problem().orElseThrow()).endsWith("Upgrade Coffer.");
    assertThatThrownBy(() -> file.save(SAMPLE)).hasMessageEndingWith("Upgrade Coffer.");
    assertThat(path).hasContent("{\"version\": 2}");
  }

  @Test
  void theAutostartEntryQuotesItsPaths() throws Exception {
    Folders folders = Folders.of(Map.of("HOME", folder.toString(), "COFFER_HOME", "/my home"));
    new Autostart(folders, "/opt/100% $a/coffer").set(true);
    assertThat(SafeFiles.list(folder.resolve(".config/autostart")).getFirst())
        .content()
        .contains(
            "Exec=env COFFER_AT_LOGIN=1 \"COFFER_HOME=/my home\" \"/opt/100%% \\\\$a/coffer\"\n");
  }
}
