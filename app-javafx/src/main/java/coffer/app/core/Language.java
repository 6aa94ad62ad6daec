package coffer.app.core;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The user's language, which the JVM cannot tell, since the launcher gives it the C locale. */
public final class Language {
  private static final Pattern NAME = Pattern.compile("([a-z]{2,3})(?:_([A-Z]{2}))?\\b");

  private Language() {}

  /** It has to come before any wording. */
  public static void adopt() {
    of(System.getProperty("coffer.locale", ""), System.getenv())
        .ifPresent(language -> Locale.setDefault(Locale.Category.DISPLAY, language));
  }

  /** {@code all} is the user's own {@code LC_ALL}. */
  static Optional<Locale> of(String all, Map<String, String> environment) {
    return Stream.of(
            environment.get("LANGUAGE"),
            all,
            environment.get("LC_MESSAGES"),
            environment.get("LANG"))
        .filter(value -> value != null && !value.isEmpty())
        .findFirst()
        .map(NAME::matcher)
        .filter(Matcher::lookingAt)
        .map(
            name ->
                name.group(2) == null
                    ? Locale.of(name.group(1))
                    : Locale.of(name.group(1), name.group(2)));
  }
}
