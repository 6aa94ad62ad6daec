package coffer.sgx.internal;

import java.text.MessageFormat;
import java.util.Arrays;
import java.util.Locale;
import java.util.MissingResourceException;
import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;

/**
 * What the app may show of the code below it. A class in or below {@code coffer.vault} has its
 * words in {@code coffer/vault/messages.properties}, and so on. Loading a bundle costs start-up
 * time, so ask only once there is something to say, and keep no answer in a constant.
 */
public final class Messages {
  private static final String TOP = "coffer.";

  private Messages() {}

  /** The key has to be a literal here or in C++, or a choice of literals, for a test to check. */
  public static String get(String key, @Nullable Object... arguments) {
    String caller =
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
            .getCallerClass()
            .getName();
    String name = caller.substring(0, caller.indexOf('.', TOP.length())) + ".messages";
    try {
      ResourceBundle bundle =
          ResourceBundle.getBundle(name, Locale.getDefault(Locale.Category.DISPLAY));
      return new MessageFormat(bundle.getString(key), bundle.getLocale()).format(arguments);
    } catch (MissingResourceException | IllegalArgumentException _) {
      // An upgrade has replaced the jar under an unlocked vault. The failure must still be told.
      return key + Arrays.toString(arguments);
    }
  }
}
