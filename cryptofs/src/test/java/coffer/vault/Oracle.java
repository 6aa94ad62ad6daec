package coffer.vault;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import coffer.fs.Tree;
import java.io.IOException;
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
import org.cryptomator.cryptolib.common.MasterkeyFileAccess;

/** A vault as Cryptomator's own file system makes and reads it. */
record Oracle(Path vault, String password) {
  private static final MasterkeyFileAccess KEYS =
      new MasterkeyFileAccess(new byte[0], new SecureRandom());

  void create(Scheme scheme, int shorteningThreshold) throws IOException {
    Files.createDirectories(vault);
    KEYS.persist(Masterkey.generate(new SecureRandom()), keyFile(), password);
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
