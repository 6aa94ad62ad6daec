package coffer.app.desktop;

import coffer.app.core.FileManager;
import coffer.app.core.Strings;
import coffer.app.settings.Autostart;
import coffer.vault.VaultException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** The file manager that D-Bus or {@code xdg-open} leads to. */
public final class XdgFileManager implements FileManager {
  private static final String NAME = "org.freedesktop.FileManager1";

  private final Bus.Remote service;

  public XdgFileManager(Bus bus) {
    service = bus.remote(NAME, "/org/freedesktop/FileManager1", NAME);
  }

  @Override
  public void open(Path folder) throws VaultException {
    // Started elsewhere, or it would itself keep the vault busy.
    ProcessBuilder builder =
        new ProcessBuilder("xdg-open", folder.toString())
            .directory(new File("/"))
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    // The launcher set these for the app alone.
    builder.environment().put("LC_ALL", System.getProperty("coffer.locale", ""));
    builder.environment().remove(Autostart.AT_LOGIN);
    try {
      Process opener = builder.start();
      opener.getOutputStream().close();
      // On some desktops it returns only when the file manager is closed.
      if (!opener.waitFor(3, TimeUnit.SECONDS) || opener.exitValue() == 0) {
        return;
      }
    } catch (IOException | InterruptedException _) {
      // Reported below.
    }
    throw new VaultException(Strings.get("reveal.failed", folder));
  }

  @Override
  public void select(Path file) throws VaultException {
    try {
      service.call("ShowItems", "ass", List.of(file.toUri().toString()), "");
    } catch (IOException _) {
      open(Objects.requireNonNullElse(file.getParent(), file));
    }
  }
}
