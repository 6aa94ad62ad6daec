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
  static final String PASSWORD = "benchmark";

  private static final String KEY_FILE = "masterkey.cryptomator";
  private static final MasterkeyFileAccess KEYS =
      new MasterkeyFileAccess(new byte[0], new SecureRandom());

  private CryptomatorPeer() {}

  static void create(Path vault) throws IOException {
    try (Masterkey key = Masterkey.generate(new SecureRandom())) {
      KEYS.persist(key, vault.resolve(KEY_FILE), PASSWORD);
    }
    CryptoFileSystemProvider.initialize(
        vault, properties(vault), URI.create("masterkeyfile:" + KEY_FILE));
  }

  /** The library's version, from the name of its jar. */
  static String version() {
    return System.getProperty("java.class.path").replaceAll(".*/(cryptofs-[^/]*)\\.jar.*", "$1");
  }

  /** Mounts {@code vault} at {@code mnt}, prints a line, and unmounts when its input ends. */
  public static void main(String[] arguments) throws Exception {
    Path vault = Path.of("vault").toAbsolutePath();
    MountService service = new LinuxFuseMountProvider();
    try (FileSystem fs = CryptoFileSystemProvider.newFileSystem(vault, properties(vault));
        Mount mount =
            service
                .forFileSystem(fs.getPath("/"))
                .setMountpoint(Path.of("mnt").toAbsolutePath())
                .setMountFlags(service.getDefaultMountFlags())
                .mount()) {
      System.out.println();
      System.in.readAllBytes();
      mount.unmount();
    }
  }

  private static CryptoFileSystemProperties properties(Path vault) {
    return CryptoFileSystemProperties.cryptoFileSystemProperties()
        .withKeyLoader(_ -> KEYS.load(vault.resolve(KEY_FILE), PASSWORD))
        .build();
  }
}
