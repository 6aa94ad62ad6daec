package coffer.app.core;

import java.text.MessageFormat;
import java.util.ResourceBundle;

/** All of the app's own wording. */
public final class Strings {
  private static final ResourceBundle BUNDLE = ResourceBundle.getBundle("coffer.app.strings");

  private Strings() {}

  public static String get(String key, Object... arguments) {
    return new MessageFormat(BUNDLE.getString(key)).format(arguments);
  }
}
