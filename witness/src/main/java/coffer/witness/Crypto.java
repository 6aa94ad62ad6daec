package coffer.witness;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.primitives.Bytes;
import java.math.BigInteger;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.interfaces.ECPublicKey;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPoint;
import java.security.spec.ECPublicKeySpec;
import java.util.Arrays;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The JDK's SHA-256, HMAC and P-256, over the protocol's encodings. */
public final class Crypto {
  public static final int HASH_SIZE = 32;
  public static final int KEY_SIZE = 65;
  public static final int SIGNATURE_SIZE = 64;

  private static final String ECDSA = "SHA256withECDSAinP1363Format";
  private static final ECGenParameterSpec P256 = new ECGenParameterSpec("secp256r1");

  private Crypto() {}

  /** {@code "coffer/1 witness PURPOSE"}, followed by the parts. */
  public static byte[] message(String purpose, byte[]... parts) {
    return Bytes.concat(("coffer/1 witness " + purpose).getBytes(US_ASCII), Bytes.concat(parts));
  }

  public static byte[] sha256(byte[] bytes) {
    try {
      return MessageDigest.getInstance("SHA-256").digest(bytes);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  public static byte[] hmac(byte[] key, byte[] message) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key, "HmacSHA256"));
      return mac.doFinal(message);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** In constant time. */
  public static boolean same(String a, String b) {
    return MessageDigest.isEqual(a.getBytes(US_ASCII), b.getBytes(US_ASCII));
  }

  public static KeyPair newKeyPair() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(P256);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** An uncompressed point, with which X.509's encoding ends. */
  public static String encode(PublicKey key) {
    byte[] bytes = ((ECPublicKey) key).getEncoded();
    return Hex.of(Arrays.copyOfRange(bytes, bytes.length - KEY_SIZE, bytes.length));
  }

  static PublicKey decode(String key) throws GeneralSecurityException {
    if (!Hex.is(key, KEY_SIZE) || !key.startsWith("04")) {
      throw new GeneralSecurityException("not an uncompressed point");
    }
    byte[] point = Hex.bytes(key);
    AlgorithmParameters curve = AlgorithmParameters.getInstance("EC");
    curve.init(P256);
    ECPoint xy = new ECPoint(new BigInteger(1, point, 1, 32), new BigInteger(1, point, 33, 32));
    return KeyFactory.getInstance("EC")
        .generatePublic(new ECPublicKeySpec(xy, curve.getParameterSpec(ECParameterSpec.class)));
  }

  public static byte[] sign(PrivateKey key, byte[] message) {
    try {
      Signature ecdsa = Signature.getInstance(ECDSA);
      ecdsa.initSign(key);
      ecdsa.update(message);
      return ecdsa.sign();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  static boolean verify(byte[] key, byte[] message, byte[] signature) {
    try {
      Signature ecdsa = Signature.getInstance(ECDSA);
      ecdsa.initVerify(decode(Hex.of(key)));
      ecdsa.update(message);
      return ecdsa.verify(signature);
    } catch (GeneralSecurityException _) {
      return false;
    }
  }
}
