package coffer.sgx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;

/** Reads the fields that roster_jni.cpp writes. */
final class RosterFields {
  private static final int PUBLIC_KEY_SIZE = 65;
  private static final long YEAR_10000 = 253_402_300_799L;

  final ByteBuffer in;

  RosterFields(byte[] bytes) {
    in = ByteBuffer.wrap(bytes);
  }

  String id() {
    return HexFormat.of().formatHex(take(in, Native.ID_SIZE));
  }

  String epoch() {
    return HexFormat.of().formatHex(take(in, Native.EPOCH_SIZE));
  }

  /** A count, and that many values. */
  <T> List<T> list(Supplier<T> value) {
    List<T> values = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      values.add(value.get());
    }
    return values;
  }

  String publicKey() {
    return HexFormat.of().formatHex(take(in, PUBLIC_KEY_SIZE));
  }

  Instant time() {
    return Instant.ofEpochSecond(Math.clamp(in.getLong(), 0, YEAR_10000));
  }

  Member.Role role() {
    return in.get() == 1 ? Member.Role.DEVICE : Member.Role.RECOVERY_KEY;
  }

  String name() {
    return new String(take(in, in.get()), UTF_8);
  }

  /** All that is left, as text. */
  String rest() {
    return new String(take(in, in.remaining()), UTF_8);
  }

  boolean flag() {
    return in.get() == 1;
  }

  static byte[] take(ByteBuffer in, int count) {
    byte[] bytes = new byte[count];
    in.get(bytes);
    return bytes;
  }
}
