package coffer.sgx;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.witness.Crypto;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import java.math.BigInteger;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.interfaces.ECKey;
import java.security.spec.ECPrivateKeySpec;
import java.util.HexFormat;
import java.util.List;
import javax.crypto.KDF;
import javax.crypto.spec.HKDFParameterSpec;
import org.bitcoinj.crypto.MnemonicCode;

/** Signs any body as a roster record of a vault's recovery key, without the enclave. */
public final class RecoverySigner {
  private final byte[] member;
  private final PrivateKey key;

  public RecoverySigner(String memberId, List<String> words) throws Exception {
    member = HexFormat.of().parseHex(memberId);
    var derivation =
        HKDFParameterSpec.ofExtract()
            .addIKM(MnemonicCode.INSTANCE.toEntropy(words))
            .thenExpand("coffer/1 signing key\0".getBytes(US_ASCII), 32);
    BigInteger scalar = new BigInteger(1, KDF.getInstance("HKDF-SHA256").deriveData(derivation));
    var curve = ((ECKey) Crypto.newKeyPair().getPublic()).getParams();
    key = KeyFactory.getInstance("EC").generatePrivate(new ECPrivateKeySpec(scalar, curve));
  }

  /** It may be too large for a roster. */
  public RosterRecord sign(byte[] body) {
    byte[] hashed =
        Bytes.concat("COFFER\1\20".getBytes(US_ASCII), Ints.toByteArray(body.length), body);
    byte[] message =
        Bytes.concat("coffer/1 roster record".getBytes(US_ASCII), Crypto.sha256(hashed));
    return new RosterRecord(Bytes.concat(hashed, member, Crypto.sign(key, message)));
  }
}
