package coffer.sgx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.util.function.IntFunction;

/**
 * A file name's bytes as a string, and back, with nothing lost. A byte that is no part of valid
 * UTF-8 is <em>stray</em>, and stands as the lone surrogate U+DC00 plus its value, as in Python. No
 * valid name decodes to one, so different names never become one string.
 */
public final class NameBytes {
  private static final int STRAY = 0xdc00;

  private NameBytes() {}

  public static String decode(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    if (text.indexOf('\uFFFD') < 0) {
      return text;
    }
    CharsetDecoder decoder = UTF_8.newDecoder();
    ByteBuffer in = ByteBuffer.wrap(bytes);
    CharBuffer out = CharBuffer.allocate(bytes.length);
    while (decoder.decode(in, out, true).isError()) {
      out.put((char) (STRAY + Byte.toUnsignedInt(in.get())));
    }
    return out.flip().toString();
  }

  public static byte[] encode(String name) {
    if (isText(name)) {
      return name.getBytes(UTF_8);
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (int c : name.codePoints().toArray()) {
      out.writeBytes(isStray(c) ? new byte[] {(byte) c} : Character.toString(c).getBytes(UTF_8));
    }
    return out.toByteArray();
  }

  /** Whether it has no stray byte. */
  public static boolean isText(String name) {
    for (int i = 0; i < name.length(); i++) {
      if (isStray(name.charAt(i)) && (i == 0 || !Character.isHighSurrogate(name.charAt(i - 1)))) {
        return false;
      }
    }
    return true;
  }

  /** Replaces each stray byte by what {@code spelling} makes of its value. */
  public static String spell(String name, IntFunction<String> spelling) {
    if (isText(name)) {
      return name;
    }
    StringBuilder out = new StringBuilder();
    for (int c : name.codePoints().toArray()) {
      out.append(isStray(c) ? spelling.apply(c - STRAY) : Character.toString(c));
    }
    return out.toString();
  }

  /** The same JSON, in a form that survives being written as UTF-8. */
  public static String escapeInJson(String json) {
    return spell(json, value -> "\\u%04x".formatted(STRAY + value));
  }

  private static boolean isStray(int c) {
    return c >= STRAY + 0x80 && c <= STRAY + 0xff;
  }
}
