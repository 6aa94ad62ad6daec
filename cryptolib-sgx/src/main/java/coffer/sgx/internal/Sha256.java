package coffer.sgx.internal;

import java.nio.ByteBuffer;
import java.util.HexFormat;

/**
 * OpenSSL's, for large inputs. The JDK's own uses the processor's instructions only under the
 * optimizing compiler, and is ten times slower without. One thread at a time may use it.
 */
public final class Sha256 implements AutoCloseable {
  static {
    System.loadLibrary("coffer_sgx");
  }

  private long handle = begin();

  /** Takes what remains in a direct buffer, and leaves its position. */
  public void add(ByteBuffer bytes) {
    update(handle, bytes, bytes.position(), bytes.remaining());
  }

  /** Once, and in lower-case hex. */
  public String result() {
    return HexFormat.of().formatHex(finish(handle));
  }

  @Override
  public void close() {
    if (handle != 0) {
      free(handle);
      handle = 0;
    }
  }

  private static native long begin();

  private static native void update(long handle, ByteBuffer bytes, int offset, int size);

  private static native byte[] finish(long handle);

  private static native void free(long handle);
}
