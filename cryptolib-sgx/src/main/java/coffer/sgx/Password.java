package coffer.sgx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;

/**
 * A password in Unicode NFC, which closing wipes. It stays off the Java heap, where the collector
 * would leave copies as it moves things.
 */
public final class Password implements AutoCloseable {
  private static final int MAX_GROWTH = 3; // under NFC, and from a char to UTF-8

  private final ByteBuffer utf16;

  /** Copies {@code typed}, which the caller still has to wipe. */
  public Password(CharSequence typed) {
    ByteBuffer copy = room(typed.length());
    ByteBuffer composed = room(MAX_GROWTH * typed.length());
    try {
      typed.chars().forEach(c -> copy.putChar((char) c));
      utf16 = composed.slice(0, Native.compose(copy, composed)).order(ByteOrder.nativeOrder());
    } finally {
      wipe(copy);
    }
  }

  /** Decodes strictly, so that two different byte strings never become one password. */
  public static Password decode(ByteBuffer bytes, Charset charset) throws CharacterCodingException {
    ByteBuffer room = room(bytes.remaining());
    try {
      CharBuffer text = room.asCharBuffer();
      var result = charset.newDecoder().decode(bytes, text, true);
      if (result.isError()) {
        result.throwException();
      }
      return new Password(text.flip());
    } finally {
      wipe(room);
    }
  }

  /** Zeroes all of a buffer, whatever its position and limit. */
  public static void wipe(ByteBuffer buffer) {
    buffer.clear().put(0, new byte[buffer.capacity()]);
  }

  /** A view of the characters, valid until this password is closed. */
  public CharBuffer chars() {
    return utf16.asCharBuffer().asReadOnlyBuffer();
  }

  /** A copy in UTF-8, for the caller to wipe. */
  public byte[] toUtf8() {
    ByteBuffer direct = toDirectUtf8();
    byte[] bytes = new byte[direct.capacity()];
    direct.get(bytes);
    wipe(direct);
    return bytes;
  }

  ByteBuffer toDirectUtf8() {
    ByteBuffer room = ByteBuffer.allocateDirect(chars().length() * MAX_GROWTH);
    UTF_8.newEncoder().onMalformedInput(CodingErrorAction.REPLACE).encode(chars(), room, true);
    return room.slice(0, room.position());
  }

  public boolean isEmpty() {
    return utf16.capacity() == 0;
  }

  public boolean hasLineBreak() {
    return chars().chars().anyMatch(Password::isLineBreak);
  }

  /** A copy without the blank lines before and after it. Spaces on its own line stay. */
  public Password withoutBlankLines() {
    CharBuffer text = chars();
    int start = 0;
    while (start < text.length() && Character.isWhitespace(text.get(start))) {
      start++;
    }
    int end = text.length();
    while (end > start && Character.isWhitespace(text.get(end - 1))) {
      end--;
    }
    if (start == end) { // Nothing but spaces, so the first line is the password.
      start = 0;
      end = 0;
    }
    while (start > 0 && !isLineBreak(text.get(start - 1))) {
      start--;
    }
    while (end < text.length() && !isLineBreak(text.get(end))) {
      end++;
    }
    return new Password(text.subSequence(start, end));
  }

  public boolean matches(Password other) {
    return utf16.equals(other.utf16);
  }

  @Override
  public void close() {
    wipe(utf16);
  }

  private static boolean isLineBreak(int c) {
    return c == '\n' || c == '\r';
  }

  private static ByteBuffer room(int chars) {
    return ByteBuffer.allocateDirect(chars * Character.BYTES).order(ByteOrder.nativeOrder());
  }
}
