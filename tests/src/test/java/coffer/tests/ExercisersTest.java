package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.RegisterExtension;

/** fsx and pjdfstest, which scripts/test builds. */
class ExercisersTest {
  private static final Pattern NEEDS_DEVICE_NODE = Pattern.compile(".*::(block|char)");

  @RegisterExtension final Device device = new Device();

  @InBothModes
  void fsx(String mode) throws Exception {
    assumeInstalled("fsx");
    device.mountNew(mode);
    Files.writeString(
        device.path("fsx.toml"),
        """
        flen = 400000
        [opsize]
        max = 100000
        [weights]
        close_open = 1
        invalidate = 1
        truncate = 2
        fsync = 0.05
        fdatasync = 0.05
        posix_fallocate = 1
        punch_hole = 1
        sendfile = 1
        posix_fadvise = 2
        copy_file_range = 1
        """);

    assertThat(device.ok("fsx -f fsx.toml -N $((1000 * SCALE * SCALE + 500)) -S 1 -P . mnt/file"))
        .contains("A-OK");
    String sum = device.ok("sha256sum mnt/file");
    device.remount();
    assertThat(device.ok("sha256sum mnt/file")).isEqualTo(sum);
  }

  @InBothModes
  void pjdfstest(String mode) throws Exception {
    assumeInstalled("pjdfstest");
    Device.assumeRoot("switch users");
    device.createNew(mode);
    device.ok("coffer mount --allow-other vault mnt --password-file pw");
    Files.writeString(
        device.path("pjdfstest.toml"),
        """
        [features]
        posix_fallocate = {}
        rename_ctime = {}
        utime_now = {}
        utimensat = {}
        [settings]
        naptime = 0.02
        allow_remount = false
        [dummy_auth]
        entries = [["nobody", "nogroup"], ["daemon", "daemon"]]
        """);

    // The read-only cases remount. They run apart, since other cases leave files open for writing,
    // and with `mount -i`, since mount(8) would look for a FUSE helper. The kernel tells any FUSE
    // server of a close only afterwards, and until then counts the mount as busy.
    String report =
        device.ok(
            """
            mkdir other bin; echo "#!/bin/sh
            for _ in $(seq -s ' ' 50); do $(which mount) -i \\"\\$@\\" 2>/dev/null && exit; sleep 0.1; done
            exec $(which mount) -i \\"\\$@\\"" >bin/mount; chmod +x bin/mount
            run() { PATH=$PWD/bin:$PATH NO_COLOR=1 pjdfstest -p $PWD/mnt -s $PWD/other "$@" || true; }
            sed '/allow_remount/s/false/true/' pjdfstest.toml >remount.toml
            run -c remount.toml erofs
            run -c pjdfstest.toml | grep -v '::erofs_'
            """);
    assertThat(cases(report, "FAILED"))
        .filteredOn(name -> !NEEDS_DEVICE_NODE.matcher(name).matches())
        .as(report)
        .isEmpty();
    assertThat(cases(report, "skipped")).containsExactly("link::link_count_max");
    assertThat(cases(report, "ok")).hasSizeGreaterThanOrEqualTo(310);
  }

  private static List<String> cases(String report, String result) {
    return Pattern.compile("(?m)^(\\S+) +" + result + "$")
        .matcher(report)
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  private void assumeInstalled(String tool) throws Exception {
    assumeTrue(device.sh("command -v " + tool).status() == 0, tool + " is not on the PATH");
  }
}
