package coffer.app.desktop;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.freedesktop.dbus.DBusPath;

/** Hears that the screen locks, and that the computer goes to sleep or wakes. */
public final class SessionEvents {
  private static final String LOGIND = "org.freedesktop.login1";

  private final Bus session;
  private final Bus system;

  public SessionEvents(Bus session, Bus system) {
    this.session = session;
    this.system = system;
  }

  public void listen(Runnable screenLocked, Consumer<Boolean> sleeping) {
    try {
      for (String desktop : List.of("freedesktop", "gnome", "cinnamon", "mate", "xfce")) {
        session.on(
            "org." + desktop + ".ScreenSaver",
            "ActiveChanged",
            signal -> {
              if ((Boolean) signal.arguments().getFirst()) {
                screenLocked.run();
              }
            });
      }
    } catch (IOException _) {
      // No session bus; logind may still tell.
    }
    try {
      system.on(
          LOGIND + ".Manager",
          "PrepareForSleep",
          signal -> sleeping.accept((Boolean) signal.arguments().getFirst()));
      Optional<String> own = ownSession();
      system.on(
          LOGIND + ".Session",
          "Lock",
          signal -> {
            if (own.map(signal.path()::equals).orElse(true)) {
              screenLocked.run();
            }
          });
    } catch (IOException _) {
      // No system bus.
    }
  }

  /** Empty if logind cannot say, and then any session's lock counts. */
  private Optional<String> ownSession() {
    try {
      Object path =
          system.remote(LOGIND, "/org/freedesktop/login1", LOGIND + ".Manager")
              .call("GetSession", "s", "auto")[0];
      return Optional.of(((DBusPath) path).getPath());
    } catch (IOException _) {
      return Optional.empty();
    }
  }
}
