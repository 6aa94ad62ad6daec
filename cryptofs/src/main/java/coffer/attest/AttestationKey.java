package coffer.attest;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.sgx.internal.Messages;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Shorts;
import java.math.BigInteger;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.Signature;
import java.security.interfaces.ECPublicKey;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPoint;
import java.security.spec.ECPublicKeySpec;
import java.security.spec.RSAKeyGenParameterSpec;
import java.security.spec.RSAPublicKeySpec;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.SortedMap;
import java.util.TreeMap;

/** A key that never leaves its TPM, and signs as a quote only what that chip has measured. */
final class AttestationKey {
  private static final short RSA = 0x01;
  private static final short SHA256 = 0x0b;
  private static final short NONE = 0x10;
  private static final short RSASSA = 0x14;
  private static final short ECDSA = 0x18;
  private static final short ECC = 0x23;
  private static final short P256 = 0x03;

  /** fixedTPM, fixedParent, sensitiveDataOrigin, userWithAuth, noDA, restricted and sign. */
  private static final int ATTRIBUTES = 0x00050472;

  private static final int MADE_BY_TPM = 0xff544347;
  private static final short QUOTE = (short) 0x8018;
  private static final int CLOCK_AND_FIRMWARE = 25;
  private static final int HASH_SIZE = 32;
  private static final byte[] QUOTE_LABEL = "coffer/1 tpm quote".getBytes(US_ASCII);

  private final byte[] area;
  private final PublicKey key;

  private AttestationKey(byte[] area, PublicKey key) {
    this.area = area;
    this.key = key;
  }

  /** Reads a TPM2B_PUBLIC, which has to be of just the shape that tpm_evidence.cpp asks for. */
  static AttestationKey in(Evidence offer) throws Refusal {
    try {
      byte[] area = sized(ByteBuffer.wrap(offer.part("key")));
      ByteBuffer in = ByteBuffer.wrap(area);
      short type = in.getShort();
      if (next(in, SHA256) && in.getInt() == ATTRIBUTES && sized(in).length == 0) {
        if (type == ECC && next(in, NONE, ECDSA, SHA256, P256, NONE)) {
          return new AttestationKey(area, onCurve(new ECPoint(number(in), number(in))));
        }
        if (type == RSA && next(in, NONE, RSASSA, SHA256, (short) 2048) && in.getInt() == 0) {
          var numbers = new RSAPublicKeySpec(number(in), RSAKeyGenParameterSpec.F4);
          return new AttestationKey(area, KeyFactory.getInstance("RSA").generatePublic(numbers));
        }
      }
    } catch (BufferUnderflowException | GeneralSecurityException _) {
      // Refused like any other shape.
    }
    throw new Refusal(Messages.get("tpm.unsafeKey"));
  }

  /** What the TPM calls it. A credential that is made for this name covers its attributes too. */
  byte[] name() {
    return Bytes.concat(Shorts.toByteArray(SHA256), sha256(area));
  }

  /** Returns the PCRs that it has quoted for this request and this secret, in hex. */
  SortedMap<Integer, String> verify(Evidence answer, String request, byte[] secret) throws Refusal {
    try {
      ByteBuffer in = ByteBuffer.wrap(answer.part("quote"));
      if (!hasSigned(in.array(), answer.part("signature"))
          || in.getInt() != MADE_BY_TPM
          || !next(in, QUOTE)) {
        throw new Refusal(Messages.get("tpm.noQuote"));
      }
      sized(in); // The signer's qualified name.
      byte[] bound = sha256(Bytes.concat(QUOTE_LABEL, HexFormat.of().parseHex(request), secret));
      if (!Arrays.equals(sized(in), bound)) {
        throw new Refusal(Messages.get("tpm.otherChallenge"));
      }
      take(in, CLOCK_AND_FIRMWARE);
      return pcrs(in, answer.part("pcrs"));
    } catch (BufferUnderflowException | GeneralSecurityException _) {
      throw new Refusal(Messages.get("tpm.garbled"));
    }
  }

  private static SortedMap<Integer, String> pcrs(ByteBuffer in, byte[] values) throws Refusal {
    int banks = in.getInt();
    if (banks != 0 && (banks != 1 || !next(in, SHA256))) {
      throw new Refusal(Messages.get("tpm.otherBank"));
    }
    byte[] selected = take(in, banks == 0 ? 0 : Byte.toUnsignedInt(in.get()));
    ByteBuffer each = ByteBuffer.wrap(values);
    SortedMap<Integer, String> pcrs = new TreeMap<>();
    BitSet.valueOf(selected).stream()
        .forEach(pcr -> pcrs.put(pcr, HexFormat.of().formatHex(take(each, HASH_SIZE))));
    if (each.hasRemaining() || !Arrays.equals(sized(in), sha256(values))) {
      throw new Refusal(Messages.get("tpm.otherPcrs"));
    }
    return pcrs;
  }

  private boolean hasSigned(byte[] message, byte[] marshalled) throws GeneralSecurityException {
    ByteBuffer in = ByteBuffer.wrap(marshalled);
    boolean curve = key instanceof ECPublicKey;
    if (!next(in, curve ? ECDSA : RSASSA, SHA256)) {
      return false;
    }
    Signature check =
        Signature.getInstance(curve ? "SHA256withECDSAinP1363Format" : "SHA256withRSA");
    check.initVerify(key);
    check.update(message);
    return check.verify(
        curve
            ? Bytes.concat(
                Credential.padded(number(in), HASH_SIZE), Credential.padded(number(in), HASH_SIZE))
            : sized(in));
  }

  private static PublicKey onCurve(ECPoint point) throws GeneralSecurityException {
    AlgorithmParameters curve = AlgorithmParameters.getInstance("EC");
    curve.init(new ECGenParameterSpec("secp256r1"));
    if (point.getAffineX().max(point.getAffineY()).bitLength() > 8 * HASH_SIZE) {
      throw new GeneralSecurityException("The JDK would throw an unchecked exception");
    }
    return KeyFactory.getInstance("EC")
        .generatePublic(new ECPublicKeySpec(point, curve.getParameterSpec(ECParameterSpec.class)));
  }

  private static boolean next(ByteBuffer in, short... expected) {
    return Shorts.asList(expected).stream().allMatch(value -> value == in.getShort());
  }

  private static BigInteger number(ByteBuffer in) {
    return new BigInteger(1, sized(in));
  }

  private static byte[] sized(ByteBuffer in) {
    return take(in, Short.toUnsignedInt(in.getShort()));
  }

  private static byte[] take(ByteBuffer in, int size) {
    byte[] bytes = new byte[size];
    in.get(bytes);
    return bytes;
  }

  private static byte[] sha256(byte[] bytes) {
    return Hashing.sha256().hashBytes(bytes).asBytes();
  }
}
