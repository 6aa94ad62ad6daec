package coffer.sgx;

import java.util.Arrays;

/** The eight bytes that start every sealed file, record and slot: magic, version and kind. */
public final class Preamble {
  public static final int SIZE = 8;
  private static final int MAGIC_SIZE = 6;
  private static final byte VERSION = 1;

  private Preamble() {}

  static byte[] of(int kind) {
    return new byte[] {'C', 'O', 'F', 'F', 'E', 'R', VERSION, (byte) kind};
  }

  /** A copy that starts with this version, to tell a damaged number from a later format. */
  public static byte[] asCurrent(byte[] bytes) {
    byte[] copy = bytes.clone();
    copy[MAGIC_SIZE] = VERSION;
    return copy;
  }

  static boolean starts(byte[] bytes, int kind) {
    return bytes.length >= SIZE && Arrays.equals(bytes, 0, SIZE, of(kind), 0, SIZE);
  }

  /** Whether the bytes start as those of a later format would. */
  public static boolean isNewer(byte[] bytes) {
    return bytes.length >= SIZE
        && Arrays.equals(bytes, 0, MAGIC_SIZE, of(0), 0, MAGIC_SIZE)
        && Byte.toUnsignedInt(bytes[MAGIC_SIZE]) > VERSION;
  }
}
