package coffer.attest;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.sgx.internal.Messages;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Shorts;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.MGF1ParameterSpec;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.KeyAgreement;
import javax.crypto.Mac;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.OAEPParameterSpec;
import javax.crypto.spec.PSource;
import javax.crypto.spec.SecretKeySpec;

/**
 * TPM2_MakeCredential on the JDK's ciphers, so that the examiner needs no TPM. Only the chip with
 * the endorsement key gets the secret back, and only while it holds a key of the given name.
 */
final class Credential {
  /** What the TCG's template for an endorsement key of each size prescribes. */
  private record Suite(int hashBytes, int cipherBytes) {
    static final Suite USUAL = new Suite(32, 16);
    static final Suite P384 = new Suite(48, 32);

    byte[] hmac(byte[] key, byte[]... parts) throws GeneralSecurityException {
      Mac mac = Mac.getInstance("HmacSHA" + 8 * hashBytes);
      mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
      return mac.doFinal(Bytes.concat(parts));
    }

    /** The TPM's KDFa, which for one block of output is one HMAC. */
    byte[] derive(byte[] seed, String purpose, byte[] context, int size)
        throws GeneralSecurityException {
      return Arrays.copyOf(
          hmac(seed, FIRST_BLOCK, label(purpose), context, Ints.toByteArray(8 * size)), size);
    }
  }

  private static final byte[] FIRST_BLOCK = Ints.toByteArray(1);
  private static final byte[] IDENTITY = label("IDENTITY");
  private static final SecureRandom RANDOM = new SecureRandom();

  private Credential() {}

  static byte[] newSecret() {
    byte[] secret = new byte[Suite.USUAL.hashBytes];
    RANDOM.nextBytes(secret);
    return secret;
  }

  /** A TPM2B_ID_OBJECT, then a TPM2B_ENCRYPTED_SECRET. */
  static byte[] make(PublicKey endorsement, byte[] keyName, byte[] secret) throws Refusal {
    try {
      if (endorsement instanceof RSAPublicKey rsa && rsa.getModulus().bitLength() == 2048) {
        return forRsa(rsa, keyName, secret);
      }
      if (endorsement instanceof ECPublicKey curve
          && (sizeOf(curve) == 32 || sizeOf(curve) == 48)) {
        return forCurve(curve, keyName, secret);
      }
    } catch (GeneralSecurityException _) {
      // Such as a curve of that size which the JDK lacks.
    }
    throw new Refusal(Messages.get("endorsement.unknownKey"));
  }

  private static byte[] forRsa(RSAPublicKey endorsement, byte[] keyName, byte[] secret)
      throws GeneralSecurityException {
    byte[] seed = newSecret();
    Cipher oaep = Cipher.getInstance("RSA/ECB/OAEPPadding");
    oaep.init(
        Cipher.ENCRYPT_MODE,
        endorsement,
        new OAEPParameterSpec(
            "SHA-256", "MGF1", MGF1ParameterSpec.SHA256, new PSource.PSpecified(IDENTITY)));
    return Bytes.concat(wrap(Suite.USUAL, seed, keyName, secret), sized(oaep.doFinal(seed)));
  }

  private static byte[] forCurve(ECPublicKey endorsement, byte[] keyName, byte[] secret)
      throws GeneralSecurityException {
    int size = sizeOf(endorsement);
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(endorsement.getParams());
    KeyPair fresh = generator.generateKeyPair();
    KeyAgreement agreement = KeyAgreement.getInstance("ECDH");
    agreement.init(fresh.getPrivate());
    agreement.doPhase(endorsement, true);
    var point = ((ECPublicKey) fresh.getPublic()).getW();
    byte[] x = padded(point.getAffineX(), size);
    byte[] theirs = padded(endorsement.getW().getAffineX(), size);
    byte[] seed = // The TPM's KDFe, which for one block of output is one hash.
        MessageDigest.getInstance("SHA-" + 8 * size)
            .digest(Bytes.concat(FIRST_BLOCK, agreement.generateSecret(), IDENTITY, x, theirs));
    return Bytes.concat(
        wrap(size == 32 ? Suite.USUAL : Suite.P384, seed, keyName, secret),
        sized(Bytes.concat(sized(x), sized(padded(point.getAffineY(), size)))));
  }

  private static byte[] wrap(Suite suite, byte[] seed, byte[] keyName, byte[] secret)
      throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/CFB/NoPadding");
    cipher.init(
        Cipher.ENCRYPT_MODE,
        new SecretKeySpec(suite.derive(seed, "STORAGE", keyName, suite.cipherBytes), "AES"),
        new IvParameterSpec(new byte[cipher.getBlockSize()]));
    byte[] hidden = cipher.doFinal(sized(secret));
    byte[] tag =
        suite.hmac(suite.derive(seed, "INTEGRITY", new byte[0], suite.hashBytes), hidden, keyName);
    return sized(Bytes.concat(sized(tag), hidden));
  }

  private static int sizeOf(ECPublicKey key) {
    return key.getParams().getCurve().getField().getFieldSize() / 8;
  }

  static byte[] padded(BigInteger number, int size) {
    byte[] marked = number.setBit(8 * size).toByteArray();
    return Arrays.copyOfRange(marked, 1, marked.length);
  }

  private static byte[] sized(byte[] bytes) {
    return Bytes.concat(Shorts.toByteArray((short) bytes.length), bytes);
  }

  private static byte[] label(String text) {
    return (text + "\0").getBytes(US_ASCII);
  }
}
