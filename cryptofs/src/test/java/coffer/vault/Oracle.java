package coffer.vault;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import coffer.fs.Tree;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Ints;
import java.io.IOException;
import java.io.Writer;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.cryptomator.cryptofs.CryptoFileSystemProperties;
import org.cryptomator.cryptofs.CryptoFileSystemProvider;
import org.cryptomator.cryptolib.api.CryptorProvider.Scheme;
import org.cryptomator.cryptolib.api.Masterkey;
import org.cryptomator.cryptolib.common.AesKeyWrap;
import org.cryptomator.cryptolib.common.DestroyableSecretKey;
import org.cryptomator.cryptolib.common.MasterkeyFile;
import org.cryptomator.cryptolib.common.MasterkeyFileAccess;
import org.cryptomator.cryptolib.common.Scrypt;

/** A vault as Cryptomator's own file system makes and reads it. */
public record Oracle(Path vault, String password) {
  static final int SCRYPT_COST = 16;

  private static final MasterkeyFileAccess KEYS =
      new MasterkeyFileAccess(new byte[0], new SecureRandom());

  public void create(Scheme scheme, int shorteningThreshold) throws IOException {
    Files.createDirectories(vault);
    writeKeyFile(Masterkey.generate(new SecureRandom()));
    CryptoFileSystemProvider.initialize(
        vault,
        properties().withCipherCombo(scheme).withShorteningThreshold(shorteningThreshold).build(),
        URI.create("masterkeyfile:masterkey.cryptomator"));
  }

  FileSystem open() throws IOException {
    return CryptoFileSystemProvider.newFileSystem(vault, properties().build());
  }

  Masterkey key() {
    return KEYS.load(keyFile(), password);
  }

  Path keyFile() {
    return vault.resolve("masterkey.cryptomator");
  }

  /** In the form of {@link Tree#describe}. */
  Map<String, String> describe() throws IOException {
    Map<String, String> all = new TreeMap<>();
    try (FileSystem fs = open();
        Stream<Path> paths = Files.walk(fs.getPath("/"))) {
      for (Path path : paths.skip(1).toList()) {
        all.put(path.toString().substring(1), describe(path));
      }
    }
    return all;
  }

  /** cryptolib's own writer has no way to ask for a cost at which a test can open it often. */
  private void writeKeyFile(Masterkey key) throws IOException {
    MasterkeyFile file = new MasterkeyFile();
    file.version = 999;
    file.scryptSalt = new byte[8];
    file.scryptCostParam = SCRYPT_COST;
    file.scryptBlockSize = 8;
    byte[] stretched = Scrypt.scrypt(password, file.scryptSalt, SCRYPT_COST, 8, 32);
    try (var wrapping = new DestroyableSecretKey(stretched, "AES");
        Writer out = Files.newBufferedWriter(keyFile())) {
      file.encMasterKey = AesKeyWrap.wrap(wrapping, key.getEncKey());
      file.macMasterKey = AesKeyWrap.wrap(wrapping, key.getMacKey());
      file.versionMac =
          Hashing.hmacSha256(key.getMacKey()).hashBytes(Ints.toByteArray(file.version)).asBytes();
      file.write(out);
    }
  }

  private static String describe(Path path) throws IOException {
    if (Files.isSymbolicLink(path)) {
      return "link " + Files.readSymbolicLink(path);
    }
    if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
      return "directory";
    }
    byte[] bytes = Files.readAllBytes(path);
    return bytes.length == Files.size(path) ? Tree.file(bytes) : "wrong size";
  }

  private CryptoFileSystemProperties.Builder properties() {
    return CryptoFileSystemProperties.cryptoFileSystemProperties().withKeyLoader(_ -> key());
  }
}
