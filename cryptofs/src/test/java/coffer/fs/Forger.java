package coffer.fs;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.sgx.Member;
import coffer.sgx.Roster;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import com.google.common.primitives.Shorts;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.AlgorithmParameters;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPrivateKeySpec;
import java.util.HexFormat;
import javax.crypto.KDF;
import javax.crypto.spec.HKDFParameterSpec;
import org.bitcoinj.crypto.MnemonicCode;

/** Someone who has a vault's present recovery key, and signs roster records of their own making. */
final class Forger {
  private static final HexFormat HEX = HexFormat.of();

  private final PrivateKey key;
  private final byte[] member;
  private final byte[] vaultId;
  private byte[] parent;
  private long count;

  Forger(Computer owner) throws Exception {
    Roster roster = owner.locked().devices().roster();
    member = HEX.parseHex(roster.active(Member.Role.RECOVERY_KEY).getFirst().id());
    vaultId = HEX.parseHex(roster.vaultId());
    parent = vaultId;
    var derivation =
        HKDFParameterSpec.ofExtract()
            .addIKM(MnemonicCode.INSTANCE.toEntropy(owner.words))
            .thenExpand("coffer/1 signing key\0".getBytes(US_ASCII), 32);
    BigInteger scalar = new BigInteger(1, KDF.getInstance("HKDF-SHA256").deriveData(derivation));
    AlgorithmParameters curve = AlgorithmParameters.getInstance("EC");
    curve.init(new ECGenParameterSpec("secp256r1"));
    key =
        KeyFactory.getInstance("EC")
            .generatePrivate(
                new ECPrivateKeySpec(scalar, curve.getParameterSpec(ECParameterSpec.class)));
  }

  /** A chain of records of nearly the largest size. */
  void pad(Path vault, int records) throws Exception {
    for (int i = 0; i < records; i++) {
      parent = sign(vault, parent, field(0xf000, new byte[65_000]));
    }
  }

  /** Records that each make another head, and that each claim another epoch. */
  void fork(Path vault, int records) throws Exception {
    for (int i = 0; i < records; i++) {
      sign(vault, vaultId, field(8, Bytes.concat(Longs.toByteArray(count), new byte[8])));
    }
  }

  /** One record that claims many epochs. */
  void claimEpochs(Path vault, int epochs) throws Exception {
    byte[] fields = {};
    for (long epoch = 0; epoch < epochs; epoch++) {
      fields = Bytes.concat(fields, field(8, Bytes.concat(Longs.toByteArray(epoch), new byte[8])));
    }
    sign(vault, vaultId, fields);
  }

  private byte[] sign(Path vault, byte[] after, byte[] more) throws Exception {
    byte[] body =
        Bytes.concat(
            field(1, new byte[] {0, 1}),
            field(2, member),
            field(3, Longs.toByteArray(count++)),
            field(4, vaultId),
            field(5, after),
            more);
    byte[] hashed =
        Bytes.concat("COFFER\1\20".getBytes(US_ASCII), Ints.toByteArray(body.length), body);
    byte[] id = Hashing.sha256().hashBytes(hashed).asBytes();
    Signature ecdsa = Signature.getInstance("SHA256withECDSAinP1363Format");
    ecdsa.initSign(key);
    ecdsa.update(Bytes.concat("coffer/1 roster record".getBytes(US_ASCII), id));
    byte[] record = Bytes.concat(hashed, member, ecdsa.sign());
    Files.write(vault.resolve("roster/" + Hashing.sha256().hashBytes(record) + ".rec"), record);
    return id;
  }

  private static byte[] field(int tag, byte[] value) {
    return Bytes.concat(Shorts.toByteArray((short) tag), Ints.toByteArray(value.length), value);
  }
}
