package coffer.mount;

/** Keeps names that others chose from steering a terminal or forging a line. */
public final class Text {
  private Text() {}

  /** Spells control characters as {@code \xNN}. */
  public static String printable(String text) {
    StringBuilder out = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      out.append(Character.isISOControl(c) ? "\\x%02x".formatted((int) c) : String.valueOf(c));
    }
    return out.toString();
  }
}
