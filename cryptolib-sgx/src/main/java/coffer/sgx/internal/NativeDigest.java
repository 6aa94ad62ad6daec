package coffer.sgx.internal;

import java.nio.ByteBuffer;

/** The calls behind {@link Sha256}. A handle is a pointer, so no other package may pass one. */
final class NativeDigest {
  static {
    System.loadLibrary("coffer_sgx");
  }

  private NativeDigest() {}

  static native long begin();

  static native void update(long handle, ByteBuffer bytes, int offset, int size);

  static native byte[] finish(long handle);

  static native void free(long handle);
}
