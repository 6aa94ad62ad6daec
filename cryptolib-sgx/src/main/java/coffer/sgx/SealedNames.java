package coffer.sgx;

import com.google.common.io.BaseEncoding;
import java.security.SecureRandom;
import javax.crypto.IllegalBlockSizeException;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.CryptorProvider;
import org.cryptomator.cryptolib.api.FileNameCryptor;
import org.cryptomator.cryptolib.api.Masterkey;
import org.cryptomator.cryptolib.common.DestroyableSecretKey;
import org.cryptomator.siv.SivMode;
import org.cryptomator.siv.UnauthenticCiphertextException;

/** Format 8's encryption of names, for any {@link NameBytes}: cryptolib's own takes only text. */
final class SealedNames implements FileNameCryptor {
  private static final SivMode SIV = new SivMode();

  private final Masterkey key;
  private final FileNameCryptor format8;

  SealedNames(Masterkey key) {
    this.key = key;
    this.format8 =
        CryptorProvider.forScheme(CryptorProvider.Scheme.SIV_GCM)
            .provide(key, new SecureRandom())
            .fileNameCryptor();
  }

  @Override
  public String hashDirectoryId(String id) {
    return format8.hashDirectoryId(id);
  }

  @Override
  public String encryptFilename(BaseEncoding encoding, String name, byte[]... associated) {
    try (DestroyableSecretKey ctr = key.getEncKey();
        DestroyableSecretKey mac = key.getMacKey()) {
      return encoding.encode(SIV.encrypt(ctr, mac, NameBytes.encode(name), associated));
    }
  }

  @Override
  public String decryptFilename(BaseEncoding encoding, String encrypted, byte[]... associated) {
    try (DestroyableSecretKey ctr = key.getEncKey();
        DestroyableSecretKey mac = key.getMacKey()) {
      return NameBytes.decode(SIV.decrypt(ctr, mac, encoding.decode(encrypted), associated));
    } catch (IllegalArgumentException
        | UnauthenticCiphertextException
        | IllegalBlockSizeException e) {
      throw new AuthenticationFailedException("The name does not authenticate", e);
    }
  }
}
