package coffer.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Every subject, by the name that options and saved results know it by. */
record Subjects(Workspace workspace, Path product, Sizes largest) {
  static final String BARE = "bare";
  static final String SEALED = "sealed";
  static final String COMPATIBLE = "compatible";
  static final String SIMULATED = "sgx-simulated";
  static final String GOCRYPTFS = "gocryptfs";
  static final String SECUREFS = "securefs";
  static final String CRYPTOMATOR = "cryptomator";

  static final List<String> NAMES =
      List.of(
          BARE,
          SEALED,
          COMPATIBLE,
          SIMULATED,
          GOCRYPTFS,
          SECUREFS,
          CRYPTOMATOR,
          "cryfs",
          "rclone",
          "luks");

  static String label(String name) {
    return switch (name) {
      case BARE -> "bare folder";
      case SEALED -> "Coffer, sealed";
      case COMPATIBLE -> "Coffer, Cryptomator mode";
      case SIMULATED -> "Coffer, simulated SGX";
      case CRYPTOMATOR -> "Cryptomator";
      case "cryfs" -> "CryFS";
      case "rclone" -> "rclone crypt";
      case "luks" -> "LUKS";
      default -> name;
    };
  }

  Subject named(String name) throws IOException {
    return switch (name) {
      case BARE -> new BareFolder();
      case SEALED -> coffer(product, CofferSubject.SEALED);
      case COMPATIBLE -> coffer(product, CofferSubject.COMPATIBLE);
      case SIMULATED -> coffer(product, CofferSubject.SIMULATED);
      case GOCRYPTFS -> gocryptfs();
      case CRYPTOMATOR -> cryptomator();
      case SECUREFS ->
          new FusePeer(
              // Debian's build does not know its own version.
              "securefs version >/dev/null && { dpkg-query -W -f '${Package} ${Version}' securefs"
                  + " 2>/dev/null || securefs version; }",
              "securefs create --pass " + Subject.PASSWORD + " vault",
              "securefs mount --pass " + Subject.PASSWORD + " vault mnt");
      case "cryfs" -> new FusePeer("cryfs --version", "", "cryfs --foreground vault mnt <pw");
      case "rclone" ->
          new FusePeer(
              "rclone version",
              "rclone obscure - <pw >obscured",
              "rclone mount :crypt: mnt --crypt-remote=\"$PWD/vault\""
                  + " --crypt-password=\"$(cat obscured)\"");
      case "luks" ->
          new Luks(
              workspace.isRoot(), 4 * largest.fileBytes() + largest.files() * 65536L + (1L << 30));
      default -> throw new IllegalArgumentException(name);
    };
  }

  Subject coffer(Path folder, String option) throws IOException {
    return new CofferSubject(
        Files.exists(folder) ? workspace.share(folder.toRealPath()) : folder, option);
  }

  private Subject gocryptfs() throws IOException {
    String path = System.getProperty("gocryptfs");
    String program = path == null ? "gocryptfs" : quote(workspace.share(Path.of(path)));
    String version = System.getProperty("gocryptfs.version");
    return new FusePeer(
        program + " -version" + (version == null ? "" : " >/dev/null && echo gocryptfs " + version),
        program + " -q -init -passfile pw vault",
        program + " -q -fg -nosyslog -passfile pw vault mnt");
  }

  private Subject cryptomator() throws IOException {
    List<String> classPath = new ArrayList<>();
    List<String> versions = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(":", -1)) {
      Path path = Path.of(entry);
      classPath.add(quote(workspace.share(path)));
      String file = String.valueOf(path.getFileName());
      if (file.startsWith("cryptofs-") || file.startsWith("fuse-nio-adapter-")) {
        versions.add(file.replaceAll("-([0-9.]+)\\.jar", " $1"));
      }
    }
    String peer =
        quote(workspace.share(Path.of(System.getProperty("java.home"))).resolve("bin/java"))
            + " -Duser.home=\"$HOME\" --enable-native-access=ALL-UNNAMED -cp "
            + String.join(":", classPath)
            + " "
            + CryptomatorPeer.class.getName();
    String version = String.join(", ", versions) + ", JDK " + Runtime.version().feature();
    return new FusePeer("echo " + version, peer + " create", peer + " mount");
  }

  private static String quote(Path path) {
    return "'" + path.toString().replace("'", "'\\''") + "'";
  }
}
