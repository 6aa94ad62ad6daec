package coffer.app;

import coffer.app.core.Folders;
import coffer.app.core.Language;
import coffer.app.core.Problems;
import coffer.app.core.Strings;
import coffer.app.settings.SettingsFile;
import coffer.posix.CoreDumps;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import javafx.application.Platform;

/** Opens the app, raises the one that is open, or prints the command's help if it cannot. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    CoreDumps.leaveOutMemory();
    Language.adopt();
    Thread.setDefaultUncaughtExceptionHandler((_, bug) -> Problems.log(bug));
    try {
      Platform.setImplicitExit(false);
      // The name becomes WM_CLASS, which ties the window to coffer.desktop.
      Platform.startup(() -> com.sun.glass.ui.Application.GetApplication().setName("coffer"));
    } catch (RuntimeException | LinkageError e) {
      boolean noDisplay = String.valueOf(e.getMessage()).contains("DISPLAY");
      System.err.println(Strings.get(noDisplay ? "start.noDisplay" : "start.noGtk"));
      coffer.cli.Coffer.main(arguments);
      return;
    }
    try {
      open();
    } catch (VaultException | RuntimeException | LinkageError e) {
      fail(e);
    }
  }

  private static void open() throws VaultException {
    DeviceHome home = DeviceHome.fromEnvironment();
    SingleInstance instance = new SingleInstance(home.state());
    if (!instance.claim()) {
      System.err.println(Strings.get("start.raised"));
      System.exit(0);
    }
    Folders folders = Folders.of(System.getenv());
    SettingsFile file = new SettingsFile(folders.settings());
    SettingsFile.Loaded loaded = file.load();
    Platform.runLater(
        () -> {
          try {
            new App(home, folders, file, loaded).start(instance);
          } catch (RuntimeException | LinkageError e) {
            fail(e);
          }
        });
  }

  /** A process with no window must not linger, or it would answer for every later launch. */
  private static void fail(Throwable failure) {
    System.err.println("coffer: " + Problems.of(failure).getMessage());
    System.exit(1);
  }
}
