package coffer.witness.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.witness.Crypto;
import coffer.witness.Ecdsa;
import coffer.witness.Hex;
import coffer.witness.Wire;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.PrivateKey;
import java.security.spec.PKCS8EncodedKeySpec;

/** A witness's identity, which every server of a cluster shares. */
public final class WitnessKey {
  private static final int VERSION = 1;
  private static final int MAX_SIZE = 16_384;

  private record Pair(String publicKey, String privateKey) {
    static Pair fresh() {
      KeyPair made = Crypto.newKeyPair();
      return new Pair(Crypto.encode(made.getPublic()), Hex.of(made.getPrivate().getEncoded()));
    }

    PrivateKey open() throws GeneralSecurityException {
      PrivateKey key =
          KeyFactory.getInstance("EC")
              .generatePrivate(new PKCS8EncodedKeySpec(Hex.bytes(privateKey)));
      byte[] trial = Crypto.message("key file");
      if (!Ecdsa.JDK.holds(publicKey, trial, Hex.of(Crypto.sign(key, trial)))) {
        throw new GeneralSecurityException("the halves do not match");
      }
      return key;
    }
  }

  private record Saved(int version, Pair signing, Pair sealing, String secret) {}

  final PrivateKey signing;
  final PrivateKey sealing;
  final String sealingKey;
  private final String publicKey;
  private final byte[] secret;

  private WitnessKey(Saved saved) throws GeneralSecurityException {
    Hex.require(saved.secret, Crypto.HASH_SIZE);
    signing = saved.signing.open();
    sealing = saved.sealing.open();
    publicKey = saved.signing.publicKey;
    sealingKey = saved.sealing.publicKey;
    secret = Hex.bytes(saved.secret);
  }

  /** Makes the file, whole and for its owner alone, unless there is one. */
  public static void create(Path file) throws IOException {
    Saved saved = new Saved(VERSION, Pair.fresh(), Pair.fresh(), Hex.random(Crypto.HASH_SIZE));
    Path folder = file.toAbsolutePath().resolve("..").normalize();
    Path draft = Files.createTempFile(folder, ".key", ".tmp");
    try {
      Files.writeString(
          draft, Wire.JSON.toJson(saved) + "\n", StandardOpenOption.WRITE, StandardOpenOption.SYNC);
      Files.createLink(file, draft); // Renaming would replace another server's.
    } catch (FileAlreadyExistsException _) {
      // Then that one counts.
    } finally {
      Files.delete(draft);
    }
    try (FileChannel entries = FileChannel.open(folder)) {
      entries.force(true);
    }
  }

  public static WitnessKey read(Path file) throws IOException {
    byte[] bytes;
    try (var in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_SIZE);
    }
    try {
      Saved saved = Wire.parse(new String(bytes, UTF_8), Saved.class);
      if (saved.version == VERSION) {
        return new WitnessKey(saved);
      }
    } catch (GeneralSecurityException | RuntimeException _) {
      // As below. JSON may have left any field null.
    }
    throw new IOException("it is not a witness's key file that this Coffer reads");
  }

  /** What vaults pin. */
  public String publicKey() {
    return publicKey;
  }

  /** Of values in hex. A copy of the store is no use without it. */
  byte[] derive(String purpose, String values) {
    return Crypto.hmac(secret, Crypto.message(purpose, Hex.bytes(values)));
  }
}
