package coffer.vault;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** Text as an editor saves it: UTF-8, or UTF-16 with a byte-order mark. Not for secrets. */
public final class SavedText {
  /** Follows a file's name in a message. */
  public static final String ADVICE = " is not text in UTF-8. Save it as that, and try again.";

  private SavedText() {}

  /** Drops the mark. It is strict, since a wrongly decoded name is another file's. */
  public static String decode(byte[] bytes) throws CharacterCodingException {
    boolean wide = bytes.length > 0 && (bytes[0] & 0xfe) == 0xfe;
    String text = (wide ? UTF_16 : UTF_8).newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    if (text.indexOf('\0') >= 0) { // UTF-16 without a mark, or UTF-32.
      throw new CharacterCodingException();
    }
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }
}
