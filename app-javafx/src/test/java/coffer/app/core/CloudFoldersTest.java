package coffer.app.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CloudFoldersTest {
  @TempDir Path home;

  @Test
  void foldersAreFoundBySettingsAndByName() throws IOException {
    for (String name : List.of("data/box", "work cloud", "od", "Shared", "Google Drive", "Music")) {
      Files.createDirectories(home.resolve(name));
    }
    write(".dropbox/info.json", "{\"personal\": {\"path\": \"" + home + "/data/box\"}}");
    write(
        ".config/Nextcloud/nextcloud.cfg",
        "[Accounts]\r\n0\\Folders\\1\\localPath=" + home + "/work cloud/\r\n");
    write(".config/onedrive/config", "# sync_dir = \"~/Music\"\nsync_dir = \"~/od\"\n");
    write(
        ".local/state/syncthing/config.xml",
        "<configuration><folder path='~/Shared'/><folder path='~/gone'/><defaults><folder"
            + " path='~'/></defaults></configuration>");
    assertThat(found())
        .containsExactly(
            "Dropbox ~/data/box",
            "Google Drive ~/Google Drive",
            "Nextcloud ~/work cloud",
            "OneDrive ~/od",
            "Syncthing ~/Shared");
  }

  @Test
  void damagedSettingsOfAClientHideNothingElse() throws IOException {
    write(".dropbox/info.json", "{\"personal\": 3");
    write(".config/syncthing/config.xml", "<configuration><folder");
    Files.createDirectory(home.resolve("Dropbox"));
    assertThat(found()).containsExactly("Dropbox ~/Dropbox");
  }

  private List<String> found() {
    Folders folders = Folders.of(Map.of("HOME", home.toString()));
    return CloudFolders.find(folders).stream()
        .map(synced -> synced.service() + " " + folders.shorten(synced.path()))
        .toList();
  }

  private void write(String name, String text) throws IOException {
    Files.createDirectories(home.resolve(name).getParent());
    Files.writeString(home.resolve(name), text);
  }
}
