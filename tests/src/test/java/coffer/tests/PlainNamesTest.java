package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a device keeps about a vault, in all its indexes and logs together. */
class PlainNamesTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void noFileOfTheHomeTheVaultOrTheRemoteHoldsAPlainName() throws Exception {
    device.mountNew("sealed");
    String search =
        "grep -rlai tiger home vault remote control; find home vault remote -iname '*tiger*'";
    device.ok(
        """
        mkdir remote; coffer sync vault --remote $PWD/remote --password-file pw
        echo tiger >control; cd mnt; mkdir tiger-folder; cd tiger-folder
        echo A=1 >tiger.env; echo one >tiger-file; ln tiger-file tiger-hard; mkfifo tiger-fifo
        ln -s tiger-target tiger-link; setfattr -n user.tiger -v tiger tiger-file
        echo long >tiger-$(printf 'l%.0s' {1..200}); cd ../..
        coffer snapshot create vault tiger-snapshot
        echo two >>mnt/tiger-folder/tiger-file; rm mnt/tiger-folder/tiger-l*
        mv mnt/tiger-folder mnt/tiger-moved
        coffer run vault --env-file tiger-moved/tiger.env -- true
        coffer sync vault; coffer audit vault | grep tiger-file; coffer history vault
        """);

    assertThat(device.ok(search)).isEqualTo("control");
    device.ok("coffer unmount vault");
    assertThat(device.ok(search)).isEqualTo("control");
  }
}
