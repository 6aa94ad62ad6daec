package coffer.app.desktop;

import coffer.app.settings.Settings;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** The desktop's choice of light or dark, as its settings portal tells it. */
public final class ColorPortal {
  private static final String TYPE = "org.freedesktop.portal.Settings";
  private static final List<Object> SETTING = List.of("org.freedesktop.appearance", "color-scheme");

  private ColorPortal() {}

  /** Reports the choice now, and whenever it changes. */
  public static void follow(Bus bus, Consumer<Settings.Theme> chosen) {
    try {
      bus.on(
          TYPE,
          "SettingChanged",
          signal -> {
            if (signal.arguments().subList(0, 2).equals(SETTING)) {
              chosen.accept(theme(signal.arguments().get(2)));
            }
          });
      Bus.Remote portal =
          bus.remote("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop", TYPE);
      chosen.accept(theme(portal.call("Read", "ss", SETTING.toArray())[0]));
    } catch (IOException _) {
      // The GTK theme decides.
    }
  }

  private static Settings.Theme theme(Object value) {
    return switch (((Number) Bus.unwrap(value)).intValue()) {
      case 1 -> Settings.Theme.DARK;
      case 2 -> Settings.Theme.LIGHT;
      default -> Settings.Theme.SYSTEM;
    };
  }
}
