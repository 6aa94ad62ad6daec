package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a second user of the computer, and another program of the first, can reach. */
class OtherUsersTest {
  private static final String OTHER =
      "other() { setpriv --reuid nobody --regid nogroup --clear-groups \"$@\"; }\n";

  @RegisterExtension final Device device = new Device();

  @Test
  void neitherTheSocketNorTheStateIsInReachUnderAnyUmask() throws Exception {
    Device.assumeRoot("act as a second user");
    String script =
        """
        mkdir -m 755 home home/data home/state home/state/run
        umask 000
        coffer mount --create vault mnt --password-file pw >/dev/null
        echo one >mnt/file; echo two >mnt/file
        connect='import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])'
        socket=$(echo home/state/run/*.sock)
        /usr/bin/python3 -c "$connect" "$socket"
        other /usr/bin/python3 -c "$connect" "$socket" 2>&1 | tail -1 || true
        (($(find home -type f | wc -l) > 4))
        for path in $(find home -mindepth 1) mnt/file; do
          if other test -r "$path" -o -w "$path"; then echo "in reach: $path"; fi
        done
        other test -r vault/d
        """;
    assertThat(device.ok(OTHER + script))
        .isEqualTo("PermissionError: [Errno 13] Permission denied");
  }

  @Test
  void aFolderThatAnotherUserHasPreparedIsRefused() throws Exception {
    Device.assumeRoot("act as a second user");
    device.ok(
        OTHER
            + """
            mkdir -m 1777 shared
            other mkdir -m 777 shared/theirs
            mkdir -p ours/state open; mkdir -m 777 open/data
            install -d -m 777 -o nobody ours/state/run
            other /usr/bin/python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("ours/state/run/x.sock")'
            """);
    String create = " coffer create vault --password-file pw";
    device.sh("COFFER_HOME=shared/theirs" + create).exits(1).says("theirs belongs to another user");
    device.sh("COFFER_HOME=open" + create).exits(1).says("Every user can write in", "chmod go-w");
    device.sh("COFFER_HOME=ours coffer status").exits(1).says("run belongs to another user");
    assertThat(device.ok("find shared/theirs open/data -mindepth 1")).isEmpty();
    assertThat(device.path("vault")).doesNotExist();
  }

  /** The kernel gives the /proc entry of a process that may not be dumped to root. */
  @Test
  void neitherACommandNorAVaultProcessCanBeDumped() throws Exception {
    String script =
        """
        (($(stat -c %u /proc/$$/mem) != 0))
        coffer create vault --password-command 'stat -c %u /proc/$PPID/mem >owner; cat pw' >/dev/null
        cat owner
        coffer mount vault Vault --password-file pw
        stat -c %u /proc/$(coffer status --json | grep -Po '"pid": \\K\\d+')/mem
        coffer unmount Vault
        """;
    assertThat(device.asOrdinaryUser(script).exits(0).out()).isEqualTo("0\n0\n");
  }
}
