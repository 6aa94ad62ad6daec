package coffer.sgx;

import static com.google.common.base.Preconditions.checkArgument;

import java.nio.ByteBuffer;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;

/**
 * OpenSSL's AES-256-GCM under a key that the caller holds. Unlike the JDK's, it is fast from a
 * JVM's first moment. Both calls take direct buffers, consume the input and advance the output.
 */
public final class Gcm {
  public static final int NONCE_SIZE = 12;

  /** A sealed message is its nonce, its ciphertext and its tag. */
  public static final int OVERHEAD = NONCE_SIZE + 16;

  private Gcm() {}

  /** Seals up to a block under a random nonce. */
  public static void seal(byte[] key, byte[] associated, ByteBuffer plain, ByteBuffer sealed) {
    transform(true, key, associated, plain, plain.remaining(), sealed);
  }

  public static void open(byte[] key, byte[] associated, ByteBuffer sealed, ByteBuffer plain)
      throws AuthenticationFailedException {
    if (sealed.remaining() < OVERHEAD) {
      throw new AuthenticationFailedException("A message is cut short");
    }
    transform(false, key, associated, plain, sealed.remaining() - OVERHEAD, sealed);
  }

  private static void transform(
      boolean seal, byte[] key, byte[] associated, ByteBuffer plain, int size, ByteBuffer sealed) {
    checkArgument(
        size <= plain.remaining() && size + OVERHEAD <= sealed.remaining(),
        "The output buffer is too small");
    if (!Native.gcm(
        seal, key, associated, plain, plain.position(), size, sealed, sealed.position())) {
      throw new AuthenticationFailedException("A message's tag does not hold");
    }
    plain.position(plain.position() + size);
    sealed.position(sealed.position() + size + OVERHEAD);
  }
}
