package coffer.attest;

import java.util.Objects;

/** Evidence or a policy does not hold. The message is a sentence for the user. */
public final class Refusal extends Exception {
  private static final int MOST_QUOTED = 200;

  Refusal(String message) {
    super(message);
  }

  @Override
  public String getMessage() {
    return Objects.requireNonNull(super.getMessage());
  }

  /** A stranger's words, with nothing in them that could forge a line or fill a screen. */
  static String quoted(String text) {
    String plain = text.replaceAll("[^ -~]", "?");
    return plain.length() > MOST_QUOTED ? plain.substring(0, MOST_QUOTED) + "..." : plain;
  }
}
