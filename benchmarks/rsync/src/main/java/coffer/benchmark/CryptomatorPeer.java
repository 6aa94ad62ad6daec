package coffer.benchmark;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.security.SecureRandom;
import org.cryptomator.cryptofs.CryptoFileSystemProperties;
import org.cryptomator.cryptofs.CryptoFileSystemProvider;
import org.cryptomator.cryptolib.api.Masterkey;
import org.cryptomator.cryptolib.common.MasterkeyFileAccess;
import org.cryptomator.frontend.fuse.mount.LinuxFuseMountProvider;
import org.cryptomator.integrations.mount.Mount;
import org.cryptomator.integrations.mount.MountService;

/** Cryptomator without its window: its cryptofs under its FUSE adapter, with its mount flags. */
final class CryptomatorPeer {
  private static final String KEY_FILE = "masterkey.cryptomator";
  private static final MasterkeyFileAccess KEYS =
      new MasterkeyFileAccess(new byte[0], new SecureRandom());

  private CryptomatorPeer() {}

  private static void create(Path vault) throws IOException {
    try (Masterkey key = Masterkey.generate(new SecureRandom())) {
      KEYS.persist(key, vault.resolve(KEY_FILE), Subject.PASSWORD);
    }
    CryptoFileSystemProvider.initialize(
        vault, properties(vault), URI.create("masterkeyfile:" + KEY_FILE));
  }

  /**
   * {@code create} makes {@code vault}; {@code mount} serves it at {@code mnt} until input ends.
   */
  public static void main(String[] arguments) throws Exception {
    Path vault = Path.of("vault").toAbsolutePath();
    if (arguments[0].equals("create")) {
      create(vault);
      return;
    }
    MountService service = new LinuxFuseMountProvider();
    try (FileSystem fs = CryptoFileSystemProvider.newFileSystem(vault, properties(vault));
        Mount _ =
            service
                .forFileSystem(fs.getPath("/"))
                .setMountpoint(Path.of("mnt").toAbsolutePath())
                .setMountFlags(service.getDefaultMountFlags())
                .mount()) {
      System.in.readAllBytes();
    }
  }

  private static CryptoFileSystemProperties properties(Path vault) {
    return CryptoFileSystemProperties.cryptoFileSystemProperties()
        .withKeyLoader(_ -> KEYS.load(vault.resolve(KEY_FILE), Subject.PASSWORD))
        .build();
  }
}
