package coffer.sgx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HexFormat;

/** Reads the fields that roster_jni.cpp writes. */
final class Description {
  private static final int PUBLIC_KEY_SIZE = 65;
  private static final long YEAR_10000 = 253_402_300_799L;

  final ByteBuffer in;

  Description(byte[] bytes) {
    in = ByteBuffer.wrap(bytes);
  }

  String id() {
    return HexFormat.of().formatHex(take(Native.ID_SIZE));
  }

  String publicKey() {
    return HexFormat.of().formatHex(take(PUBLIC_KEY_SIZE));
  }

  Instant time() {
    return Instant.ofEpochSecond(Math.clamp(in.getLong(), 0, YEAR_10000));
  }

  Member.Role role() {
    return in.get() == 1 ? Member.Role.DEVICE : Member.Role.RECOVERY_KEY;
  }

  String name() {
    return new String(take(in.get()), UTF_8);
  }

  private byte[] take(int count) {
    byte[] bytes = new byte[count];
    in.get(bytes);
    return bytes;
  }
}
