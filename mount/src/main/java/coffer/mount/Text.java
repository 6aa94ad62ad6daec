package coffer.mount;

import coffer.sgx.NameBytes;
import java.util.Locale;

/** Names and numbers as people read them. */
public final class Text {
  private Text() {}

  /** For example {@code 1 file} or {@code 12 files}. */
  public static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  /** For example {@code 12 B} or {@code 1.5 GB}. */
  public static String size(long bytes) {
    double scaled = bytes;
    int unit = -1;
    for (; scaled >= 999.95; unit++) {
      scaled /= 1000;
    }
    return unit < 0
        ? bytes + " B"
        : String.format(Locale.ROOT, "%.1f %cB", scaled, "kMGTPE".charAt(unit));
  }

  /** Whether it is a control, a line separator, or turns the writing's direction. */
  public static boolean steers(char c) {
    return Character.isISOControl(c)
        || c == 0x61c
        || c == 0x200e
        || c == 0x200f
        || (c >= 0x2028 && c <= 0x202e)
        || (c >= 0x2066 && c <= 0x2069);
  }

  /**
   * Spells out controls, line separators and changes of direction, so that no name steers a
   * terminal, and bytes that are not UTF-8.
   */
  public static String printable(String text) {
    StringBuilder out = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < 0x80 && Character.isISOControl(c)) {
        out.append("\\x%02x".formatted((int) c));
      } else if (steers(c)) {
        out.append("\\u%04x".formatted((int) c));
      } else {
        out.append(c);
      }
    }
    return NameBytes.spell(out.toString(), "\\x%02x"::formatted);
  }
}
