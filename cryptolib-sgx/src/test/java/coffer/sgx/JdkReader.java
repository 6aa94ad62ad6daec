package coffer.sgx;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Longs;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPoint;
import java.security.spec.ECPrivateKeySpec;
import java.security.spec.ECPublicKeySpec;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.KDF;
import javax.crypto.KeyAgreement;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.HKDFParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** docs/vault-format.md, followed with the JDK's cryptography and none of the enclave's. */
final class JdkReader {
  final byte[] vaultId;
  final byte[] nameKey;
  final byte[] contentKey;

  /** Checks the first record's signature, and opens its keyring with the recovery key. */
  JdkReader(byte[] record, byte[] recoveryKey) throws GeneralSecurityException {
    ByteBuffer in = ByteBuffer.wrap(record);
    assertThat(take(in, 8)).isEqualTo(ascii("COFFER\1\20"));
    ByteBuffer body = ByteBuffer.wrap(take(in, in.getInt()));
    vaultId = sha256(Arrays.copyOf(record, in.position()));
    byte[] signer = take(in, 32);

    byte[] member = {};
    byte[] keys = {};
    ByteBuffer wrapped = ByteBuffer.allocate(0);
    while (body.hasRemaining()) {
      int tag = body.getShort();
      byte[] value = take(body, body.getInt());
      if (tag == 6 && value[0] == 2) {
        member = value;
      } else if (tag == 9) {
        keys = value;
      } else if (tag == 10 && Arrays.equals(value, 0, 32, signer, 0, 32)) {
        wrapped = ByteBuffer.wrap(value).position(32);
      }
    }
    assertThat(sha256(Bytes.concat(ascii("coffer/1 member id"), member))).isEqualTo(signer);

    byte[] message = Bytes.concat(ascii("coffer/1 roster record"), vaultId);
    Signature ecdsa = Signature.getInstance("SHA256withECDSAinP1363Format");
    ecdsa.initSign(privateKey(recoveryKey, "coffer/1 signing key"));
    ecdsa.update(message);
    for (byte[] signature : new byte[][] {ecdsa.sign(), take(in, 64)}) {
      ecdsa.initVerify(publicKey(Arrays.copyOfRange(member, 1, 66)));
      ecdsa.update(message);
      assertThat(ecdsa.verify(signature)).isTrue();
    }

    byte[] ephemeral = take(wrapped, 65);
    KeyAgreement ecdh = KeyAgreement.getInstance("ECDH");
    ecdh.init(privateKey(recoveryKey, "coffer/1 agreement key"));
    ecdh.doPhase(publicKey(ephemeral), true);
    byte[] info =
        Bytes.concat(
            ascii("coffer/1 keyring wrap"), ephemeral, Arrays.copyOfRange(member, 66, 131));
    byte[] box = take(wrapped, wrapped.remaining());
    byte[] recordKey = open(hkdf(ecdh.generateSecret(), info), box, new byte[0]);
    ByteBuffer keyring = ByteBuffer.wrap(open(recordKey, keys, new byte[0]));
    nameKey = take(keyring, 64);
    contentKey = take(keyring, 32);
  }

  byte[] epoch() throws GeneralSecurityException {
    return Arrays.copyOf(hkdf(contentKey, ascii("coffer/1 epoch")), 16);
  }

  byte[] fileKey(byte[] header) throws GeneralSecurityException {
    return hkdf(contentKey, Bytes.concat(ascii("coffer/1 file key"), header));
  }

  byte[] openBlock(byte[] header, long index, byte[] block) throws GeneralSecurityException {
    return open(fileKey(header), block, Longs.toByteArray(index));
  }

  byte[] sealBlock(byte[] header, long index, byte[] nonce, byte[] plain)
      throws GeneralSecurityException {
    Cipher cipher = gcm(Cipher.ENCRYPT_MODE, fileKey(header), nonce, Longs.toByteArray(index));
    return Bytes.concat(nonce, cipher.doFinal(plain));
  }

  static byte[] take(ByteBuffer in, int count) {
    byte[] bytes = new byte[count];
    in.get(bytes);
    return bytes;
  }

  static byte[] ascii(String text) {
    return text.getBytes(US_ASCII);
  }

  private static byte[] open(byte[] key, byte[] box, byte[] associated)
      throws GeneralSecurityException {
    return gcm(Cipher.DECRYPT_MODE, key, Arrays.copyOf(box, 12), associated)
        .doFinal(box, 12, box.length - 12);
  }

  private static Cipher gcm(int mode, byte[] key, byte[] nonce, byte[] associated)
      throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(mode, new SecretKeySpec(key, "AES"), new GCMParameterSpec(128, nonce));
    cipher.updateAAD(associated);
    return cipher;
  }

  private static byte[] hkdf(byte[] key, byte[] info) throws GeneralSecurityException {
    return KDF.getInstance("HKDF-SHA256")
        .deriveData(HKDFParameterSpec.ofExtract().addIKM(key).thenExpand(info, 32));
  }

  private static byte[] sha256(byte[] bytes) throws GeneralSecurityException {
    return MessageDigest.getInstance("SHA-256").digest(bytes);
  }

  private static PrivateKey privateKey(byte[] seed, String purpose)
      throws GeneralSecurityException {
    BigInteger scalar = new BigInteger(1, hkdf(seed, ascii(purpose + '\0')));
    return KeyFactory.getInstance("EC").generatePrivate(new ECPrivateKeySpec(scalar, p256()));
  }

  private static PublicKey publicKey(byte[] point) throws GeneralSecurityException {
    ECPoint xy = new ECPoint(new BigInteger(1, point, 1, 32), new BigInteger(1, point, 33, 32));
    return KeyFactory.getInstance("EC").generatePublic(new ECPublicKeySpec(xy, p256()));
  }

  private static ECParameterSpec p256() throws GeneralSecurityException {
    AlgorithmParameters curve = AlgorithmParameters.getInstance("EC");
    curve.init(new ECGenParameterSpec("secp256r1"));
    return curve.getParameterSpec(ECParameterSpec.class);
  }
}
