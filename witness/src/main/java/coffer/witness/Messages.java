package coffer.witness;

import java.text.MessageFormat;
import java.util.Arrays;
import java.util.Locale;
import java.util.MissingResourceException;
import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;

/** As {@code coffer.sgx.internal.Messages}, which this package may not use. */
final class Messages {
  private Messages() {}

  static String get(String key, @Nullable Object... arguments) {
    try {
      ResourceBundle bundle =
          ResourceBundle.getBundle(
              "coffer.witness.messages", Locale.getDefault(Locale.Category.DISPLAY));
      return new MessageFormat(bundle.getString(key), bundle.getLocale()).format(arguments);
    } catch (MissingResourceException | IllegalArgumentException _) {
      return key + Arrays.toString(arguments);
    }
  }
}
