package coffer.sgx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.Arrays;

/** A password in Unicode NFC. It is never held in a {@code String}, and closing wipes it. */
public final class Password implements AutoCloseable {
  private final char[] chars;

  /** Copies {@code typed}, which the caller still has to wipe. */
  public Password(CharSequence typed) {
    char[] copy = new char[typed.length()];
    typed.getChars(0, copy.length, copy, 0);
    try {
      chars = Native.compose(copy);
    } finally {
      Arrays.fill(copy, '\0');
    }
  }

  /** Decodes strictly, so that two different byte strings never become one password. */
  public static Password decode(ByteBuffer bytes, Charset charset) throws CharacterCodingException {
    CharBuffer text = CharBuffer.allocate(bytes.remaining());
    try {
      var result = charset.newDecoder().decode(bytes, text, true);
      if (result.isError()) {
        result.throwException();
      }
      return new Password(text.flip());
    } finally {
      Arrays.fill(text.array(), '\0');
    }
  }

  /** A view of the characters, valid until this password is closed. */
  public CharBuffer chars() {
    return CharBuffer.wrap(chars).asReadOnlyBuffer();
  }

  /** A copy in UTF-8, for the caller to wipe. */
  public byte[] toUtf8() {
    ByteBuffer room = ByteBuffer.allocate(chars.length * 3);
    UTF_8.newEncoder().onMalformedInput(CodingErrorAction.REPLACE).encode(chars(), room, true);
    byte[] bytes = Arrays.copyOf(room.array(), room.position());
    Arrays.fill(room.array(), (byte) 0);
    return bytes;
  }

  public boolean isEmpty() {
    return chars.length == 0;
  }

  public boolean hasLineBreak() {
    return chars().chars().anyMatch(c -> c == '\n' || c == '\r');
  }

  public boolean matches(Password other) {
    return Arrays.equals(chars, other.chars);
  }

  @Override
  public void close() {
    Arrays.fill(chars, '\0');
  }
}
