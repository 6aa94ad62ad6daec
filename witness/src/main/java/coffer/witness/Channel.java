package coffer.witness;

import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import javax.crypto.Cipher;
import javax.crypto.KEM;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;

/**
 * A fresh key for one request and its answer, which only the caller and the witness have. With the
 * device, an overheard verifier would allow guessing, and an overheard share would end the factor.
 */
public final class Channel {
  private static final String DHKEM = "DHKEM";
  private static final int SECRET_SIZE = 32;

  /** Each is used once under a key, so its last byte of the nonce keeps the two apart. */
  public enum Direction {
    REQUEST,
    ANSWER
  }

  /** What the witness needs to find the same key. */
  public final String encapsulation;

  private final SecretKey key;

  private Channel(String encapsulation, SecretKey key) {
    this.encapsulation = encapsulation;
    this.key = key;
  }

  static Channel to(String sealingKey) throws GeneralSecurityException {
    KEM.Encapsulated made =
        KEM.getInstance(DHKEM)
            .newEncapsulator(Crypto.decode(sealingKey))
            .encapsulate(0, SECRET_SIZE, "AES");
    return new Channel(Hex.of(made.encapsulation()), made.key());
  }

  public static Channel accept(PrivateKey sealingKey, String encapsulation)
      throws GeneralSecurityException {
    return new Channel(
        encapsulation,
        KEM.getInstance(DHKEM)
            .newDecapsulator(sealingKey)
            .decapsulate(Hex.bytes(encapsulation), 0, SECRET_SIZE, "AES"));
  }

  public String seal(Direction direction, String call, byte[] plain)
      throws GeneralSecurityException {
    return Hex.of(cipher(Cipher.ENCRYPT_MODE, direction, call).doFinal(plain));
  }

  public byte[] open(Direction direction, String call, String sealed)
      throws GeneralSecurityException {
    return cipher(Cipher.DECRYPT_MODE, direction, call).doFinal(Hex.bytes(sealed));
  }

  private Cipher cipher(int mode, Direction direction, String call)
      throws GeneralSecurityException {
    byte[] nonce = new byte[12];
    nonce[11] = (byte) (direction == Direction.REQUEST ? 0 : 1);
    Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding");
    gcm.init(mode, key, new GCMParameterSpec(128, nonce));
    gcm.updateAAD(Crypto.message(call));
    return gcm;
  }
}
