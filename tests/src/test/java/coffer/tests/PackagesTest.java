package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Installs each kind of package into a scratch folder, uses it there and removes it. */
class PackagesTest {
  @TempDir private static Path dist;

  @RegisterExtension final Device device = new Device();

  @BeforeAll
  static void build() throws Exception {
    Process build =
        new ProcessBuilder(Device.CHECKOUT.resolve("packaging/build").toString(), dist.toString())
            .redirectErrorStream(true)
            .start();
    assertThat(build.inputReader().readAllAsString()).contains(".deb", ".tar.xz");
    assertThat(build.waitFor()).isZero();
  }

  @Test
  void theDeb() throws Exception {
    String dpkg =
        "PATH=$PATH:/usr/sbin:/sbin dpkg --root=root --log=/dev/null --force-not-root,depends ";
    device.ok("apt-get install --simulate " + dist + "/*.deb");
    assertThat(device.ok("dpkg-deb -f " + dist + "/*.deb Depends")).contains("libfuse3", "libssl");
    device.ok("mkdir -p root/var/lib/dpkg; " + dpkg + "-i " + dist + "/*.deb");

    use("root/usr");
    assertThat(device.ok("cat root/usr/lib/systemd/user/coffer@.service"))
        .contains("ExecStart=\"/usr/bin/coffer\"");
    device.ok(dpkg + "-r coffer");
    assertThat(device.path("root/usr")).doesNotExist();
  }

  @Test
  void theTarballRunsWhereItIsAndInstalls() throws Exception {
    device.ok("tar -xf " + dist + "/*.tar.xz; mv coffer-* 'moved here'");
    use("moved here");
    assertThat(device.ok("ldd moved*/lib/libcoffer_*.so | grep -E 'libfuse3|libargon2'").lines())
        .hasSize(2)
        .allMatch(line -> line.contains("moved here/lib/"));

    device.ok(
        "moved*/install --prefix 'a prefix'; moved*/install --prefix 'a prefix'; rm -r moved*");
    String share = "cd 'a prefix/share'; ";
    device.ok(share + "desktop-file-validate applications/coffer.desktop; ls icons/*/48x48/apps/*");
    assertThat(
            device.ok(
                share
                    + "XDG_RUNTIME_DIR=$PWD systemd-analyze --user --man=no verify systemd/user/*"
                    + " 2>&1"))
        .doesNotContain("coffer@");
    Run manual = device.sh(share + "MANWIDTH=200 man --warnings -l man/man1/coffer.1.gz").exits(0);
    assertThat(manual.out()).contains("coffer mount VAULT DIR", "--idle-lock TIME", "EXIT STATUS");
    assertThat(manual.err()).isEmpty();
    assertThat(
            device.ok(
                share
                    + """
                    set +u; source bash-completion/completions/coffer
                    COMP_LINE='coffer mount --idle' COMP_WORDS=(coffer mount --idle) COMP_CWORD=2
                    _complete_coffer || true; echo "${COMPREPLY[@]}"
                    fish -N -c 'source fish/*/coffer.fish; complete -C "coffer unmount --fo"' | cut -f1
                    zsh -f -c '_arguments() { print -l -- "$@" }
                      words=(coffer status --); CURRENT=3; source zsh/*/_coffer' | grep -o '^--json'
                    """))
        .isEqualTo("--idle-lock\n--force\n--json");

    device.ok("a*prefix/bin/coffer mount vault mnt --password-file pw");
    device.sh("a*prefix/lib/coffer/uninstall").exits(6).says("unlocked");
    device.ok("a*prefix/bin/coffer unmount mnt");
    uninstall("a prefix");
  }

  @Test
  void aCheckoutInstallsWithOneCommand() throws Exception {
    device.ok("'" + Device.CHECKOUT + "/packaging/install' --prefix user/.local");

    use("user/.local");
    uninstall("user/.local");
  }

  /** Creates, mounts, writes, reads and opens the window, with no Java on the PATH. */
  private void use(String prefix) throws Exception {
    Files.writeString(
        device.path("use"),
        """
        export PATH=$PWD/$1/bin:$PWD/tools
        unset JAVA_HOME DBUS_SESSION_BUS_ADDRESS
        export DBUS_SYSTEM_BUS_ADDRESS=unix:path=$PWD/no-bus
        coffer doctor >&2
        for mode in cryptomator sealed; do
          vault=${mode/sealed/vault}
          coffer mount --create --mode $mode $vault mnt --password-file pw >&2
          echo $mode >mnt/file; coffer unmount mnt
          coffer mount $vault mnt --password-file pw; cat mnt/file; coffer unmount mnt
        done
        coffer & trap "kill $!" EXIT
        timeout 120 xdotool search --sync --onlyvisible --class coffer getwindowname
        readlink /proc/$!/exe
        """);
    device.ok("mkdir tools; ln -s $(which cat fusermount3 readlink timeout xdotool) tools/");
    assertThat(device.ok("xvfb-run -a bash -eu use '" + prefix + "'"))
        .startsWith("cryptomator\nsealed\nCoffer\n" + device.path(prefix))
        .endsWith("/runtime/bin/java");
    assertThat(device.ok("find '" + prefix + "' -lname '/*'")).as("links out of it").isEmpty();
  }

  private void uninstall(String prefix) throws Exception {
    device.ok("'" + prefix + "/lib/coffer/uninstall'");
    assertThat(device.ok("find '" + prefix + "' ! -type d")).isEmpty();
    device.ok("ls vault/vault.coffer home/data/vaults/*/slot");
  }
}
