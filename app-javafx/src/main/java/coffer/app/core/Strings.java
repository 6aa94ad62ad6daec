package coffer.app.core;

import java.text.MessageFormat;
import java.util.ResourceBundle;

/** All of the app's own wording. */
public final class Strings {
  private static final ResourceBundle BUNDLE = ResourceBundle.getBundle("coffer.app.strings");

  private Strings() {}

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
    return new MessageFormat(BUNDLE.getString(key)).format(arguments);
  }
}
