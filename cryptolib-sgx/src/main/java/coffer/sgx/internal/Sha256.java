package coffer.sgx.internal;

import java.nio.ByteBuffer;
import java.util.HexFormat;

/**
 * OpenSSL's, for large inputs. The JDK's own uses the processor's instructions only under the
 * optimizing compiler, and is ten times slower without. One thread at a time may use it.
 */
public final class Sha256 implements AutoCloseable {
  private long handle = NativeDigest.begin();

  /** Takes what remains in a direct buffer, and leaves its position. */
  public void add(ByteBuffer bytes) {
    NativeDigest.update(handle, bytes, bytes.position(), bytes.remaining());
  }

  /** Once, and in lower-case hex. */
  public String result() {
    return HexFormat.of().formatHex(NativeDigest.finish(handle));
  }

  @Override
  public void close() {
    if (handle != 0) {
      NativeDigest.free(handle);
      handle = 0;
    }
  }
}
