package coffer.cli;

import coffer.mount.Text;
import coffer.sgx.NameBytes;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps a name from steering a terminal, or passing for another line, column or name. */
final class Escapes {
  // The controls that JSON allows, the line separators, and what turns the writing's direction.
  private static final String BEYOND_ASCII =
      "\\x7f-\\x9f\\x{61c}\\x{200e}\\x{200f}\\x{2028}-\\x{202e}\\x{2066}-\\x{2069}";
  private static final Pattern IN_JSON = Pattern.compile("[" + BEYOND_ASCII + "]");
  private static final Pattern IN_TEXT = Pattern.compile("[\\\\\\x00-\\x1f" + BEYOND_ASCII + "]");
  private static final Pattern PLAIN = Pattern.compile("[^\\p{Z}\"'\\\\]+");

  private Escapes() {}

  /** Doubles each backslash too, so that no two names look alike. */
  static String text(String raw) {
    return Text.printable(
        IN_TEXT.matcher(raw).replaceAll(found -> Matcher.quoteReplacement(spell(found))));
  }

  /** In quotes, unless it is one plain word. */
  static String word(String raw) {
    String text = text(raw);
    return PLAIN.matcher(text).matches() ? text : '"' + text.replace("\"", "\\\"") + '"';
  }

  /** The same JSON. */
  static String json(String json) {
    return IN_JSON
        .matcher(NameBytes.escapeInJson(json))
        .replaceAll(c -> "\\\\u%04x".formatted((int) c.group().charAt(0)));
  }

  private static String spell(MatchResult found) {
    int c = found.group().charAt(0);
    return c == '\\' ? "\\\\" : c < 0x80 ? "\\x%02x".formatted(c) : "\\u%04x".formatted(c);
  }
}
