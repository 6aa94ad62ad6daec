package coffer.app.desktop;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.freedesktop.dbus.types.UInt32;
import org.freedesktop.dbus.types.Variant;

/** Desktop notifications. What matters in them is in the window too, so a failure is ignored. */
public final class Notifications {
  private static final String NAME = "org.freedesktop.Notifications";

  private final Bus.Remote server;

  public Notifications(Bus bus) {
    server = bus.remote(NAME, "/org/freedesktop/Notifications", NAME);
  }

  public void send(String title, String text) {
    try {
      boolean markup = Bus.list(server.call("GetCapabilities", "")[0]).contains("body-markup");
      String body = markup ? text.replace("&", "&amp;").replace("<", "&lt;") : text;
      server.call(
          "Notify",
          "susssasa{sv}i",
          "Coffer",
          new UInt32(0),
          "coffer",
          title,
          body,
          List.of(),
          Map.of("desktop-entry", new Variant<>("coffer")),
          -1);
    } catch (IOException _) {
      // This desktop shows none.
    }
  }
}
