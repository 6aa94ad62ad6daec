package coffer.mount;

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

  /** Spells control characters as {@code \xNN}, so that no name steers a terminal. */
  public static String printable(String text) {
    StringBuilder out = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      out.append(Character.isISOControl(c) ? "\\x%02x".formatted((int) c) : String.valueOf(c));
    }
    return out.toString();
  }
}
