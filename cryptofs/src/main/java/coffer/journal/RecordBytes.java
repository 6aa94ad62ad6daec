package coffer.journal;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Single records as bytes, for indexes. Reading malformed ones fails with an {@link
 * IllegalArgumentException} or a {@link java.nio.BufferUnderflowException}.
 */
public final class RecordBytes {
  private RecordBytes() {}

  public static byte[] of(Change change) {
    return encode(
        out -> {
          out.key(change.key());
          out.changeWithoutKey(change);
        });
  }

  public static byte[] of(Description description) {
    return encode(out -> out.description(description));
  }

  public static byte[] of(Statement statement) {
    return encode(out -> StatementFields.write(statement, out));
  }

  public static Change change(ByteBuffer bytes) {
    Decoder in = new Decoder(bytes);
    return in.changeOf(in.key());
  }

  public static Description description(ByteBuffer bytes) {
    return new Decoder(bytes).description();
  }

  public static Statement statement(ByteBuffer bytes) {
    Decoder in = new Decoder(bytes);
    return Objects.requireNonNull(StatementFields.read(in.u16(), in.part()));
  }

  private static byte[] encode(Consumer<Encoder> value) {
    Encoder out = new Encoder();
    value.accept(out);
    return out.toArray();
  }
}
