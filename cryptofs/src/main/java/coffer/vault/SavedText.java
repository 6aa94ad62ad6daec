package coffer.vault;

import coffer.sgx.internal.ByteOrderMark;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** Text as an editor saves it: UTF-8, or UTF-16 with a byte-order mark. Not for secrets. */
public final class SavedText {
  /** Follows a file's name in a message. */
  public static final String ADVICE = " is not text in UTF-8. Save it as that, and try again.";

  private SavedText() {}

  /** Drops the mark. It is strict, since a wrongly decoded name is another file's. */
  public static String decode(byte[] bytes) throws CharacterCodingException {
    ByteBuffer file = ByteBuffer.wrap(bytes);
    String text = ByteOrderMark.skip(file).newDecoder().decode(file).toString();
    if (text.indexOf('\0') >= 0) { // UTF-16 without a mark, or UTF-32.
      throw new CharacterCodingException();
    }
    return text.startsWith("\uFEFF") ? text.substring(1) : text; // Converting adds a second.
  }
}
