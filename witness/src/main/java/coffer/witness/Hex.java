package coffer.witness;

import java.security.SecureRandom;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The protocol spells all bytes in lower-case hex. */
public final class Hex {
  private static final SecureRandom RANDOM = new SecureRandom();

  private Hex() {}

  public static String of(byte[] bytes) {
    return HexFormat.of().formatHex(bytes);
  }

  public static byte[] bytes(String hex) {
    return HexFormat.of().parseHex(hex);
  }

  public static String random(int size) {
    byte[] bytes = new byte[size];
    RANDOM.nextBytes(bytes);
    return of(bytes);
  }

  public static boolean is(@Nullable String text, int size) {
    if (text == null || text.length() != 2 * size) {
      return false;
    }
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if ((c < '0' || c > '9') && (c < 'a' || c > 'f')) {
        return false;
      }
    }
    return true;
  }

  /** For the fields of a message, which JSON may have left null. */
  public static void require(@Nullable String text, int size) {
    if (!is(text, size)) {
      throw new IllegalArgumentException("not " + size + " bytes in hex");
    }
  }
}
