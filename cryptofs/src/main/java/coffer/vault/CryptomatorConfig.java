package coffer.vault;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.sgx.internal.Messages;
import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.MACVerifier;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import java.nio.file.Path;
import java.text.ParseException;
import java.util.Objects;
import java.util.UUID;
import org.cryptomator.cryptolib.api.CryptorProvider.Scheme;
import org.cryptomator.cryptolib.api.Masterkey;

/** {@code vault.cryptomator}. Its claims are only alleged until {@link #isSignedBy} holds. */
record CryptomatorConfig(SignedJWT token, String keyFile, Scheme scheme, int shorteningThreshold) {
  static final String FILE = "vault.cryptomator";
  static final String KEY_FILE = "masterkey.cryptomator";

  private static final String KEY_SCHEME = "masterkeyfile:";
  private static final int FORMAT = 8;
  private static final int SHORTENING_THRESHOLD = 220;

  static byte[] create(Masterkey key) {
    var header =
        new JWSHeader.Builder(JWSAlgorithm.HS256)
            .keyID(KEY_SCHEME + KEY_FILE)
            .type(JOSEObjectType.JWT);
    var claims =
        new JWTClaimsSet.Builder()
            .jwtID(UUID.randomUUID().toString())
            .claim("format", FORMAT)
            .claim("cipherCombo", Scheme.SIV_GCM.name())
            .claim("shorteningThreshold", SHORTENING_THRESHOLD);
    SignedJWT token = new SignedJWT(header.build(), claims.build());
    try {
      token.sign(new MACSigner(key.getEncoded()));
    } catch (JOSEException e) {
      throw new IllegalStateException("Every JDK has HMAC-SHA256", e);
    }
    return token.serialize().getBytes(US_ASCII);
  }

  static CryptomatorConfig parse(byte[] bytes, Path vault) throws VaultException {
    try {
      SignedJWT token = SignedJWT.parse(new String(bytes, US_ASCII).strip());
      JWTClaimsSet claims = token.getJWTClaimsSet();
      String keyFile = keyFile(Objects.requireNonNullElse(token.getHeader().getKeyID(), ""), vault);
      Integer format = claims.getIntegerClaim("format");
      String combo = claims.getStringClaim("cipherCombo");
      if (format == null || combo == null) {
        throw new ParseException("A claim is missing", 0);
      }
      if (format < FORMAT) {
        throw tooOld(vault);
      }
      if (format > FORMAT || !combo.matches("SIV_GCM|SIV_CTRMAC")) {
        throw Vault.tooNew(vault);
      }
      int threshold =
          Objects.requireNonNullElse(
              claims.getIntegerClaim("shorteningThreshold"), SHORTENING_THRESHOLD);
      return new CryptomatorConfig(token, keyFile, Scheme.valueOf(combo), threshold);
    } catch (ParseException | RuntimeException _) {
      throw Vault.damaged(vault, Messages.get("damaged.unreadable", FILE));
    }
  }

  static VaultException tooOld(Path vault) {
    return new VaultException(Messages.get("cryptomator.tooOld", vault));
  }

  boolean isSignedBy(Masterkey key) {
    try {
      return token.verify(new MACVerifier(key.getEncoded()));
    } catch (JOSEException _) {
      return false; // Not an HMAC algorithm.
    }
  }

  /** The key id is hostile input: it may only name a file in the vault's own folder. */
  private static String keyFile(String keyId, Path vault) throws VaultException {
    if (keyId.startsWith("hub+")) {
      throw new VaultException(Messages.get("cryptomator.hub", vault));
    }
    if (!keyId.matches(KEY_SCHEME + "\\w[\\w.-]*")) {
      throw Vault.damaged(vault, Messages.get("damaged.foreignKey", FILE));
    }
    return keyId.substring(KEY_SCHEME.length());
  }
}
