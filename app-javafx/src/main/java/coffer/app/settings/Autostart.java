package coffer.app.settings;

import coffer.app.core.Folders;
import coffer.app.core.Strings;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The entry that has the desktop start the app at login. */
public final class Autostart {
  /** In the environment of an app that was started by that entry. */
  public static final String AT_LOGIN = "COFFER_AT_LOGIN";

  private final Folders folders;
  private final String launcher;

  public Autostart(Folders folders, String launcher) {
    this.folders = folders;
    this.launcher = launcher;
  }

  void set(boolean wanted) throws VaultException {
    // The desktop looks in one folder only, so each COFFER_HOME gets a name of its own there.
    String suffix =
        folders
            .moved()
            .map(home -> "-" + Integer.toHexString(home.toString().hashCode()))
            .orElse("");
    Path file = folders.config().resolve("autostart/coffer" + suffix + ".desktop");
    if (wanted) {
      SettingsFile.replace(file, entry());
      return;
    }
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      throw VaultException.failed(Strings.get("cannot.remove", file), e);
    }
  }

  private String entry() {
    String home = folders.moved().map(path -> quote("COFFER_HOME=" + path) + " ").orElse("");
    return """
    [Desktop Entry]
    Type=Application
    Name=Coffer
    Comment=%s
    Icon=coffer
    Exec=env %s=1 %s%s
    """
        .formatted(Strings.get("autostart.comment"), AT_LOGIN, home, quote(launcher));
  }

  /** An argument is escaped once for the command line, and once more as a value of the file. */
  private static String quote(String argument) {
    String quoted = '"' + argument.replaceAll("[\"`$\\\\]", "\\\\$0") + '"';
    return quoted.replace("\\", "\\\\").replace("\n", "\\n").replace("%", "%%");
  }
}
