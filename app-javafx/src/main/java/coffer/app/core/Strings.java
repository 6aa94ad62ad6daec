package coffer.app.core;

import java.text.MessageFormat;
import java.util.List;
import java.util.Locale;
import java.util.ResourceBundle;

/** All of the app's own wording. */
public final class Strings {
  /** One for a vault's page and what is common, one for setting vaults up and unlocking them. */
  static final List<ResourceBundle> BUNDLES =
      List.of(bundle("coffer.app.strings"), bundle("coffer.app.setup"));

  /** For numbers and dates: that of the translation in use, so that they fit its words. */
  public static final Locale LOCALE =
      BUNDLES.getFirst().getLocale().equals(Locale.ROOT)
          ? Locale.getDefault(Locale.Category.FORMAT)
          : BUNDLES.getFirst().getLocale();

  private Strings() {}

  private static ResourceBundle bundle(String name) {
    return ResourceBundle.getBundle(name, Locale.getDefault(Locale.Category.DISPLAY));
  }

  public static String size(Number bytes) {
    int unit = 0;
    double value = bytes.doubleValue();
    for (; value >= 999.95 && unit < 4; unit++) {
      value /= 1000;
    }
    return Strings.get("size", value, unit);
  }

  /** For the clauses that the vault's own code words. */
  public static String capitalized(String text) {
    return text.isEmpty() ? text : Character.toUpperCase(text.charAt(0)) + text.substring(1);
  }

  public static String get(String key, Object... arguments) {
    ResourceBundle bundle =
        BUNDLES.stream()
            .filter(each -> each.containsKey(key))
            .findFirst()
            .orElse(BUNDLES.getFirst());
    return new MessageFormat(bundle.getString(key), LOCALE).format(arguments);
  }
}
