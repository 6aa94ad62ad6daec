package coffer.cli;

import coffer.mount.Text;
import coffer.sgx.NameBytes;
import java.util.regex.Pattern;

/** Keeps a name from steering a terminal, or passing for another line, column or name. */
final class Escapes {
  private static final Pattern PLAIN = Pattern.compile("[^\\p{Z}\"'\\\\]+");

  private Escapes() {}

  /** Doubles each backslash too, so that no two names look alike. */
  static String text(String raw) {
    return Text.printable(raw.replace("\\", "\\\\"));
  }

  /** In quotes, unless it is one plain word. */
  static String word(String raw) {
    String text = text(raw);
    return PLAIN.matcher(text).matches() ? text : '"' + text.replace("\"", "\\\"") + '"';
  }

  /** The same JSON. */
  static String json(String json) {
    StringBuilder out = new StringBuilder();
    String whole = NameBytes.escapeInJson(json);
    for (int i = 0; i < whole.length(); i++) {
      char c = whole.charAt(i);
      // Within a string, JSON has already escaped those of ASCII.
      out.append(c >= 0x7f && Text.steers(c) ? "\\u%04x".formatted((int) c) : c);
    }
    return out.toString();
  }
}
