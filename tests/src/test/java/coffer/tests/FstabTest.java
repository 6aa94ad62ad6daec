package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Through the real mount(8) and mount.fuse3, with a table of the test's own. */
class FstabTest {
  // PackagesTest has the plain type, which needs an installed command.
  private static final String TYPE = "fuse." + Device.PRODUCT + "/bin/coffer";

  @RegisterExtension final Device device = new Device();

  @Test
  void aLineMountsWithItsOptions() throws Exception {
    Device.assumeRoot("give mount another table");
    device.mountNew("sealed");
    device.ok("cp /bin/true mnt/; coffer unmount mnt");
    String options = "noauto,nofail,_netdev,x-systemd.requires=a.mount,password-file=$PWD/pw";

    device.ok(mount("defaults,allow_other," + options));
    assertThat(device.ok("findmnt -no OPTIONS mnt")).contains("rw,nosuid,nodev", "allow_other");
    device.ok("mnt/true; echo kept >mnt/file; umount mnt");

    device.ok(mount("ro,user," + options));
    assertThat(device.ok("cat mnt/file")).isEqualTo("kept");
    device.sh("touch mnt/new").exits(1).says("Read-only");
    device.sh("mnt/true").exits(126); // The option user implies noexec.
    device.ok("umount mnt");

    Run refused = device.sh(mount("password=secret")).exits(2);
    assertThat(refused.says("no mount option password.").err()).doesNotContain("secret");
  }

  /** As mount calls it for a user, who may not name a table. mount.fuse3 then sets root's HOME. */
  @Test
  void aUsersLineDoesNotLookInRootsHome() throws Exception {
    Device.assumeRoot("be a user whose home holds nothing");
    String script =
        """
        coffer create vault --password-file pw >words
        env -i /sbin/mount.fuse3 ~/vault ~/Vault -o rw,noexec,nosuid,nodev,user,passfile=$PWD/pw \\
          -t "fuse.$(command -v coffer)"
        """;

    String home = device.ok("getent passwd nobody | cut -d: -f6");
    device.asOrdinaryUser(script).exits(4).says("no keys for it in " + home);
  }

  /** With no HOME and no PATH, as at boot. */
  private static String mount(String options) {
    return """
    echo "$PWD/vault $PWD/mnt %s %s 0 0" >table
    env -i COFFER_HOME=$COFFER_HOME "$(command -v mount)" -T table "$PWD/mnt"
    """
        .formatted(TYPE.replace(" ", "\\040"), options);
  }
}
