package coffer.sgx.internal;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.List;

/** The mark that some editors put before a file's text. */
public final class ByteOrderMark {
  private ByteOrderMark() {}

  /** Moves past the mark, and returns the encoding that it names. Without one, that is UTF-8. */
  public static Charset skip(ByteBuffer text) {
    for (Charset charset : List.of(UTF_8, UTF_16LE, UTF_16BE)) {
      ByteBuffer mark = charset.encode("\uFEFF");
      if (text.remaining() >= mark.limit() && text.slice().limit(mark.limit()).equals(mark)) {
        text.position(text.position() + mark.limit());
        return charset;
      }
    }
    return UTF_8;
  }
}
