package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The set-up scripts' decisions. Shell functions stand in for apt and for the network. */
class SetUpTest {
  private static final String LIBRARY = "source '" + Device.CHECKOUT + "/scripts/lib/";

  @RegisterExtension final Device device = new Device();

  @BeforeEach
  void standIn() throws Exception {
    Files.writeString(
        device.path("stand-ins"),
        LIBRARY
            + """
            setup.sh'
            as_root() { echo "as root: $*"; }
            curl() {
              case "${*: -1}" in
                *adoptium*) echo https://example.org/jdk.tar.gz ;;
                *.sha256.txt) cp sum "${*: -2:1}" ;;
                *) cp jdk.tar.gz "${*: -2:1}" ;;
              esac
            }
            """);
  }

  @Test
  void saysWhatItInstallsAndInstallsOnlyWhatIsMissing() throws Exception {
    assertThat(device.sh("source stand-ins; install_packages bash").exits(0).err()).isEmpty();
    assertThat(device.sh("source stand-ins; install_packages bash not-a-package").exits(0).err())
        .startsWith("coffer: About to install with apt-get: not-a-package\n")
        .endsWith("--no-install-recommends not-a-package\n");
  }

  @Test
  void refusesACheckoutWhosePathWouldBreakTheBuild() throws Exception {
    String buildIn =
        "source stand-ins; install_packages() { :; }; need_jdk() { :; }; mkdir %s; cd \"$_\";"
            + " need_build_tools";
    device.ok(buildIn.formatted("\"Zo\u00eb's, (2) & more\""));
    for (String name : List.of("'a\"b'", "a:b", "$'a\\n'")) {
      device.sh(buildIn.formatted(name)).exits(1).says("Move this folder");
    }
  }

  @Test
  void aBuildRunsAfterItHasMoved() throws Exception {
    Device.assumeRoot("hide the build from its old place");
    String script =
        "cp -a \"$0\" moved; mount -t tmpfs none \"$0\"; moved/bin/coffer create v"
            + " --password-file pw --recovery-key-file key";
    device.ok("unshare --mount sh -euc '%s' '%s'".formatted(script, Device.PRODUCT));
    assertThat(device.path("v/vault.coffer")).exists();
  }

  @Test
  void keepsADownloadedJdkOnlyIfItsChecksumHolds() throws Exception {
    device.ok("mkdir -p jdk-25/bin; touch jdk-25/bin/javac; tar -czf jdk.tar.gz jdk-25");

    device.ok("sha256sum pw >sum; source stand-ins; download_temurin");
    assertThat(device.path("user/.cache/coffer")).isEmptyDirectory();
    device.ok("sha256sum jdk.tar.gz >sum; source stand-ins; download_temurin");
    assertThat(device.path("user/.cache/coffer/jdk/bin/javac")).exists();
  }

  @Test
  void passesOverAJavaHomeOfAnotherVersion() throws Exception {
    device.ok(
        """
        for version in 17 25; do
          mkdir -p user/.jdks/$version/bin; install /dev/null user/.jdks/$version/bin/javac
          echo "JAVA_VERSION=\\"$version.0.1\\"" >user/.jdks/$version/release
        done
        """);

    assertThat(
            device.ok("source stand-ins; JAVA_HOME=~/.jdks/17; find_jdk; cat $JAVA_HOME/release"))
        .contains("JAVA_VERSION=\"25");
  }

  @Test
  void aChangedOrDeletedSourceMakesTheBuildStale() throws Exception {
    String isStale = LIBRARY + "stale.sh'; SGX_SDK= is_stale ."; // This product has no SGX.
    device.ok(
        """
        mkdir -p cli/src/{main,test} packaging/target/coffer/runtime/bin; touch cli/src/main/{A,B}
        install /dev/null packaging/target/coffer/runtime/bin/java
        """);
    String built =
        "find . -exec touch -d '1 hour ago' {} +; touch -d '1 minute ago'"
            + " packaging/target/coffer/built; ";

    device.sh(isStale).exits(0);
    device.sh(built + "touch cli/src/test/T; " + isStale).exits(1);
    device.sh(built + "touch cli/src/main/A; " + isStale).exits(0);
    device.sh(built + "rm cli/src/main/B; " + isStale).exits(0);
  }
}
