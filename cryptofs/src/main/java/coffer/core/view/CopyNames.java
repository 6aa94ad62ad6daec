package coffer.core.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.store.Names;
import coffer.internal.PlainNames;
import com.google.common.hash.Hashing;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names that second versions show under: {@code report (conflict 3fa9c1d2).txt}. */
public final class CopyNames {
  private static final String OPENING = " (conflict ";
  private static final int TAG_LENGTH = 8;
  private static final Pattern MARKER = Pattern.compile(PlainNames.CONFLICT_MARKER);
  private static final Pattern EXTENSION = Pattern.compile("(?<=.)(\\.tar)?\\.[^. ]{1,32}\\z");

  private CopyNames() {}

  /** Whether {@link #derive} can have made this name. No other is worth a search for copies. */
  public static boolean isDerived(String name) {
    return name.contains(OPENING) && MARKER.matcher(name).find();
  }

  /** Depends on nothing but its arguments, so every device derives the same. */
  public static String derive(String original, String seed) {
    String name = PlainNames.composed(original);
    Matcher extension = EXTENSION.matcher(name);
    int end = extension.find() ? extension.start() : name.length();
    String tag = Hashing.sha256().hashString(seed, UTF_8).toString().substring(0, TAG_LENGTH);
    // Composed anew, since the cut may leave only text.
    return Names.fitted(name, end, OPENING + tag + ')', PlainNames::composed);
  }
}
