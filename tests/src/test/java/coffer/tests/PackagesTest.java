package coffer.tests;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Installs each kind of package into a scratch folder, uses it there and removes it. */
class PackagesTest {
  @TempDir private static Path dist;

  @RegisterExtension final Device device = new Device();

  @BeforeAll
  static void build() throws Exception {
    List<String> command =
        new ArrayList<>(List.of(Device.CHECKOUT + "/packaging/build", dist.toString()));
    if (!Device.LONG) {
      command.add(1, "--uncompressed");
    }
    Process build = new ProcessBuilder(command).redirectErrorStream(true).start();
    assertThat(build.inputReader().readAllAsString())
        .contains(".deb", Device.LONG ? ".tar.xz" : ".tar");
    assertThat(build.waitFor()).isZero();
  }

  @Test
  void theDeb() throws Exception {
    String dpkg =
        "PATH=$PATH:/usr/sbin:/sbin dpkg --root=$PWD/root --log=/dev/null"
            + " --force-not-root,depends,script-chrootless ";
    device.ok("apt-get install --simulate " + dist + "/*.deb");
    assertThat(device.ok("dpkg-deb -f " + dist + "/*.deb Depends"))
        .contains("libargon2", "libssl", "rclone (>= 1.60)")
        .doesNotContain("libfuse3"); // Debian 13 has it under another name.
    device.ok("mkdir -p root/var/lib/dpkg; " + dpkg + "-i " + dist + "/*.deb");

    if (Device.LONG) { // The tarball's test uses the same files.
      use("root/usr", "sealed");
    }
    assertThat(device.ok("dpkg-deb -f " + dist + "/*.deb Depends")).startsWith("fuse3,");
    assertThat(device.ok("root/usr/bin/coffer doctor")).contains("sealed and opened");
    assertThat(device.ok("ldd root/usr/lib/coffer/lib/libcoffer_*.so | grep libfuse3"))
        .contains("root/usr/lib/coffer/lib/");
    assertStartsFromItsCache("root/usr");
    assertThat(device.ok("cat root/usr/lib/systemd/user/coffer@.service"))
        .contains("ExecStart=\"/usr/bin/coffer\"");
    assertThat(device.ok("cat root/usr/lib/systemd/user/coffer-sync@.service"))
        .contains("ExecStart=\"/usr/bin/coffer\" sync --watch");
    assertThat(device.ok("cat root/usr/lib/systemd/system/coffer-witness.service"))
        .contains("ExecStart=\"/usr/bin/coffer\" witness serve");
    device.ok("cd root/usr; grep picocli share/doc/coffer/THIRD*; ls lib/coffer/legal/Apache-2.0");
    device.ok(dpkg + "-r coffer");
    assertThat(device.path("root/usr")).doesNotExist();
  }

  @Test
  void anInstalledCofferMountsFromFstab() throws Exception {
    Device.assumeRoot("give mount another table, and /usr/local another content in a namespace");
    String script =
        """
        dpkg-deb -x DIST/*.deb root; coffer create vault --mode cryptomator --password-file pw >words
        echo "$PWD/vault $PWD/mnt fuse.coffer noauto,passfile=$PWD/pw 0 0" >table
        unshare --mount sh -euc 'mount --bind root/usr /usr/local
          mount -T table "$PWD/mnt"; findmnt -no FSTYPE mnt; coffer unmount mnt'
        """;

    assertThat(device.ok(script.replace("DIST", dist.toString()))).isEqualTo("fuse.coffer");
  }

  @Test
  void theTarballRunsWhereItIsAndInstalls() throws Exception {
    device.ok("tar -xf " + dist + "/*.tar*; mv coffer-* 'moved here'");
    use("moved here", "cryptomator");
    device.ok("cd moved*; ls THIRD-PARTY.md legal/{MIT,BSD-2-Clause,LGPL-3,libfuse3}");
    assertThat(device.ok("ldd moved*/lib/libcoffer_*.so | grep -E 'libfuse3|libargon2'").lines())
        .hasSize(2)
        .allMatch(line -> line.contains("moved here/lib/"));

    device.ok(
        "moved*/install --prefix 'a prefix' --no-cache; moved*/install --prefix 'a prefix'; rm -r"
            + " moved*");
    assertStartsFromItsCache("a prefix");
    String share = "cd 'a prefix/share'; ";
    device.ok(share + "desktop-file-validate applications/coffer.desktop; ls icons/*/48x48/apps/*");
    assertThat(
            device.ok(
                share
                    + "XDG_RUNTIME_DIR=$PWD systemd-analyze --user --man=no verify systemd/user/*"
                    + " 2>&1"))
        .doesNotContain("coffer@", "coffer-sync@");
    assertThat(device.ok(share + "systemd-analyze --man=no verify systemd/system/* 2>&1"))
        .doesNotContain("coffer-witness");
    Run manual = device.sh(share + "MANWIDTH=200 man --warnings -l man/man1/coffer.1.gz").exits(0);
    assertThat(manual.out())
        .contains(
            "coffer mount VAULT DIR",
            "--idle-lock TIME",
            "EXIT STATUS",
            "coffer clone REMOTE:PATH VAULT",
            "coffer-sync@NAME");
    assertThat(manual.err()).isEmpty();
    assertThat(
            device.ok(
                share
                    + """
                    set +u; source bash-completion/completions/coffer
                    COMP_LINE='coffer mount --idle' COMP_WORDS=(coffer mount --idle) COMP_CWORD=2
                    _complete_coffer || true; echo "${COMPREPLY[@]}"
                    fish -N -c 'source fish/*/coffer.fish; complete -C "coffer unmount --fo"' | cut -f1
                    fish -N -c 'source fish/*/coffer.fish; complete -C "coffer sync --wa"' | cut -f1
                    zsh -f -c '_arguments() { print -l -- "$@" }
                      words=(coffer status --); CURRENT=3; source zsh/*/_coffer' | grep -o '^--json'
                    """))
        .isEqualTo("--idle-lock\n--force\n--watch\n--json");

    device.ok("a*prefix/bin/coffer mount --create own mnt --password-file pw");
    device.sh("a*prefix/lib/coffer/uninstall").exits(6).says("unlocked");
    device.ok("a*prefix/bin/coffer unmount mnt");
    uninstall("a prefix");
  }

  @Test
  void packagesCarryTheHardwareEnclaveIfItWasSignedAndNeverTheSimulator() throws Exception {
    assumeTrue(Files.exists(Device.PRODUCT.resolve("lib/sgx")), "needs SGX_SDK, to build enclaves");
    long signed = Files.exists(Device.PRODUCT.resolve("lib/sgx/enclave.so")) ? 1 : 0;
    for (String list : List.of("dpkg-deb -c " + dist + "/*.deb", "tar -tf " + dist + "/*.tar*")) {
      String files = device.ok(list);
      assertThat(files).doesNotContain("simulation");
      assertThat(files.lines().filter(f -> f.endsWith("/sgx/enclave.so")).count())
          .isEqualTo(signed);
    }
  }

  @Test
  void aCheckoutInstallsWithOneCommand() throws Exception {
    assumeTrue(
        Device.LONG, "needs -Dcoffer.long=true: it lays out and installs what the tarball has");
    // With the developer's cache, or it would build the verifier of SGX quotes once more.
    String cache =
        System.getenv().getOrDefault("XDG_CACHE_HOME", System.getenv("HOME") + "/.cache");
    device.ok(
        "XDG_CACHE_HOME='%s' '%s/packaging/install' --prefix user/.local"
            .formatted(cache, Device.CHECKOUT));

    use("user/.local", "sealed");
    uninstall("user/.local");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bookworm", "trixie"})
  void eachWayOfInstallingWorksInACleanDebian(String suite) throws Exception {
    assumeTrue(Device.LONG, "needs -Dcoffer.long=true: it downloads a system and builds Coffer");
    Device.assumeRoot("make a clean root");

    device
        .sh("'%s/packaging/try' --dist %s %s".formatted(Device.CHECKOUT, dist, suite), ofHours(1))
        .exits(0)
        .says("The clone works on " + suite);
  }

  /** Creates, mounts, writes, reads and opens the window, with no Java on the PATH. */
  private void use(String prefix, String mode) throws Exception {
    Files.writeString(
        device.path("use"),
        """
        export PATH=$PWD/$1/bin:$PWD/tools
        unset JAVA_HOME DBUS_SESSION_BUS_ADDRESS
        export DBUS_SYSTEM_BUS_ADDRESS=unix:path=$PWD/no-bus
        coffer doctor >&2
        coffer mount --create --mode $2 vault mnt --password-command 'cat pw' >&2
        echo $2 >mnt/file; coffer unmount mnt
        coffer mount vault mnt --password-file pw; cat mnt/file; coffer unmount mnt
        coffer sync vault --remote remote --password-file pw >&2
        coffer & trap "kill $!" EXIT
        timeout 120 xdotool search --sync --onlyvisible --class coffer getwindowname
        readlink /proc/$!/exe
        """);
    device.ok("mkdir tools; ln -s $(which cat fusermount3 rclone readlink timeout xdotool) tools/");
    assertThat(device.ok("xvfb-run -a bash -eu use '" + prefix + "' " + mode))
        .startsWith(mode + "\nCoffer\n" + device.path(prefix))
        .endsWith("/runtime/bin/java");
    assertThat(device.ok("find '" + prefix + "' -lname '/*'")).as("links out of it").isEmpty();
  }

  private void assertStartsFromItsCache(String prefix) throws Exception {
    device.ok("_JAVA_OPTIONS=-Xlog:class+load:file=loaded '" + prefix + "/bin/coffer' status");
    assertThat(device.ok("grep -E ' (picocli.CommandLine|coffer.cli.Coffer) ' loaded").lines())
        .hasSize(2)
        .allMatch(line -> line.contains("shared objects file"));
  }

  private void uninstall(String prefix) throws Exception {
    device.ok("'" + prefix + "/lib/coffer/uninstall'");
    assertThat(device.ok("find '" + prefix + "' ! -type d")).isEmpty();
    device.ok("ls vault/d/* home/data/vaults/*/slot");
  }
}
