package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("quick")
class MountTest {
  private static final String MOUNT = "coffer mount --password-file pw ";

  @RegisterExtension final Device device = new Device();

  @Test
  void statusFollowsTheVault() throws Exception {
    assertThat(device.ok("coffer status --json")).isEqualTo("[]");
    device.sh("coffer status .").exits(1).says("not a vault");
    device.mountNew("sealed");

    JsonObject status = status();
    assertThat(status.get("vault").getAsString()).isEqualTo(device.path("vault").toString());
    assertThat(status.get("mountPoint").getAsString()).isEqualTo(device.path("mnt").toString());
    assertThat(status.toString())
        .contains("\"state\":\"unlocked\"", "\"mode\":\"sealed\"", "\"protection\":\"software\"");
    assertThat(JsonParser.parseString(device.ok("coffer status --json")).getAsJsonArray())
        .containsExactly(status);
    assertThat(device.ok("stat -c %a home/state/run")).isEqualTo("700");

    device.ok("coffer unmount vault");
    assertThat(status().toString()).contains("\"state\":\"locked\"", "\"mountPoint\":null");
    device.await("[[ ! -e /proc/" + status.get("pid") + "/fd/0 ]]");
    device.sh("coffer unmount mnt").exits(1).says("No vault is mounted");
  }

  @Test
  void refusesBadMountPointsAndASecondMount() throws Exception {
    device.sh(MOUNT + "--create vault vault/mnt").exits(1).says("inside one another");
    device.sh(MOUNT + "--create mnt/vault mnt").exits(1).says("inside one another");
    device
        .sh("mkdir full; touch full/f; " + MOUNT + "--create vault full")
        .exits(1)
        .says("not empty");
    assertThat(device.path("vault")).doesNotExist();
    device.sh(MOUNT + "vault mnt").exits(1).says("No such file");

    device.mountNew("sealed");
    device.sh("ln -s vault alias; " + MOUNT + "alias other").exits(6).says("already unlocked at");
    device.sh(MOUNT + "--create second mnt").exits(6).says("is mounted at");
    device.ok("coffer unmount mnt");
    device.sh(MOUNT + "vault alias/mnt").exits(1).says("inside one another");
  }

  @Test
  void ofTwoMountsAtOnceOneWins() throws Exception {
    device.createNew("sealed");
    assertThat(
            device.ok(
                "for m in a b; do (" + MOUNT + "vault $m && echo 0 || echo $?) & done | sort"))
        .isEqualTo("0\n6");
  }

  @Test
  void nothingIsWrittenWhileAnotherProcessHasTheVaultsLock() throws Exception {
    device.mountNew("sealed");
    device.ok("pid=" + status().get("pid") + "; echo torn >mnt/file; kill -KILL $pid");
    device.ok("flock vault true; cp -a vault copy"); // Unlocking would now settle that crash.
    String state = "find vault copy home/data -type f -printf '%p %s %T@\\n' | sort";
    String before = device.ok(state);

    assertThat(
            device.ok(
                """
                exec 3<vault 4<copy; flock 3; flock 4
                try() { coffer "$@" --password-file pw 3<&- 4<&- && echo 0 || echo $?; }
                try mount vault mnt & try accept copy / & wait
                """))
        .isEqualTo("6\n6");
    assertThat(device.ok(state)).isEqualTo(before);
  }

  @Test
  void readingChangesNoAccessTimeThoughTheMountHasNoFlagForThat() throws Exception {
    device.mountNew("sealed");
    device.ok("mkdir mnt/d; echo text >mnt/d/f; ln -s f mnt/d/l; touch -ha -d @5 mnt/d{/f,/l,}");
    device.remount();

    assertThat(device.ok("findmnt -no OPTIONS mnt")).doesNotContain("noatime");
    assertThat(
            device.ok("cat mnt/d/l >out; ls mnt/d >out; stat --cached=never -c %X mnt/d{/f,/l,}"))
        .isEqualTo("5\n5\n5");
  }

  @Test
  void aBusyVaultNamesItsHoldersAndForceKeepsWhatWasWritten() throws Exception {
    device.mountNew("sealed");
    Process sleeper = device.start("cd mnt; exec sleep 600");
    Process mapper =
        device.start(
            """
            exec python3 -c '
            import mmap, time
            f = open("mnt/file", "w+b")
            f.truncate(6)
            m = mmap.mmap(f.fileno(), 0)
            m[:] = b"mapped"
            open("ready", "w")
            time.sleep(600)'
            """);
    device.await("[[ -e ready && /proc/" + sleeper.pid() + "/exe -ef $(command -v sleep) ]]");

    device
        .sh("coffer unmount mnt")
        .exits(6)
        .says("sleep (pid " + sleeper.pid() + ")", "(pid " + mapper.pid() + ")", "--force");
    device.ok("ls mnt/file; coffer unmount mnt --force");
    assertThat(device.ok(MOUNT + "vault mnt; cat mnt/file")).isEqualTo("mapped");
  }

  @ParameterizedTest
  @ValueSource(strings = {"fusermount3 -u mnt", "kill -TERM $pid", "coffer unmount mnt"})
  void everyWayOfLockingEndsTheProcessCleanly(String lock) throws Exception {
    Process served = device.start("exec " + MOUNT + "--create --foreground vault mnt");
    device.await("mountpoint -q mnt");
    device.ok("echo kept >mnt/file");
    assertThat(status().get("pid").getAsLong()).isEqualTo(served.pid());

    device.ok("pid=" + served.pid() + "; " + lock);
    assertThat(served.waitFor()).isZero();
    assertThat(device.ok("ls -A mnt home/state/run | grep -c . ; stat -c %a mnt"))
        .isEqualTo("2\n500");
    assertThat(device.ok(MOUNT + "vault mnt; cat mnt/file")).isEqualTo("kept");
  }

  @Test
  void aProcessThatIsSlowToAnswerIsNotTakenForLocked() throws Exception {
    device.mountNew("sealed");
    String stop = "pid=" + status().get("pid") + "; kill -STOP $pid; ";
    String stall = stop + "(sleep %d; kill -CONT $pid) & ";

    device.ok(stall.formatted(8) + "coffer check vault; wait");
    Run listed = device.sh(stop + "trap 'kill -CONT $pid' EXIT; coffer status");
    assertThat(listed.exits(6).says("is unlocked at", "does not answer").out()).isEmpty();
    device.ok(
        stall.formatted(13) + "coffer unmount --all; wait; if mountpoint -q mnt; then exit 1; fi");
  }

  @Test
  void aDeadMountIsClearedWithoutAWord() throws Exception {
    device.mountNew("sealed");
    device.ok("echo kept >mnt/file; kill -KILL " + status().get("pid"));
    device.await("! ls mnt");
    assertThat(status().get("state").getAsString()).isEqualTo("locked");
    assertThat(device.ok("coffer doctor")).contains("dead mount");

    assertThat(device.sh(MOUNT + "vault mnt").exits(0).err()).hasLineCount(1);
    assertThat(device.ok("cat mnt/file")).isEqualTo("kept");
    device.ok("kill -KILL " + status().get("pid") + "; coffer unmount mnt; ls mnt");
  }

  @Test
  void anIdleVaultLocksItselfUnlessItIsHeld() throws Exception {
    device.createNew("sealed");
    // On a busy machine it may have locked before the holder is inside.
    String enter = "cd " + device.path("") + "; " + MOUNT + "vault mnt --idle-lock 3s; cd mnt";
    Process holder =
        device.start("until " + enter + "; mountpoint -q .; do :; done; exec sleep 600");
    device.await("grep -qs 'kept it from locking' home/state/logs/*");
    device.ok("mountpoint -q mnt");

    holder.destroy();
    device.await("! mountpoint -q mnt");
  }

  @InBothModes
  void readingAndListingWriteNothingInTheVault(String mode) throws Exception {
    device.mountNew(mode);
    device.ok("cp -a /usr/include/linux/netfilter mnt/; ln -s x mnt/link; coffer unmount mnt");
    String state =
        "find vault/d -type f -printf '%p %s %A@ %T@ %C@\\n' -o -printf '%p %T@ %C@\\n' | sort";
    String before = device.ok(state);

    device.ok(MOUNT + "vault mnt; tar -c mnt >copy.tar; coffer unmount mnt");
    device.ok(MOUNT + "vault mnt --read-only; tar -d <copy.tar");
    device.sh("touch mnt/new").exits(1).says("Read-only file system");
    assertThat(device.ok(state)).isEqualTo(before);
  }

  @InBothModes
  void locateGoesBothWaysLockedOrNot(String mode) throws Exception {
    device.mountNew(mode);
    String name = "a/b/" + "n".repeat(255);
    device.ok("mkdir -p mnt/a/b; head -c 5000 /dev/zero >mnt/" + name);

    String stored = device.ok("coffer locate vault " + name);
    assertThat(stored).startsWith(device.path("vault/d") + "/").endsWith(".c9s/contents.c9r");
    assertThat(device.ok("coffer locate vault mnt/" + name)).isEqualTo(stored);
    assertThat(device.ok("coffer locate vault " + stored)).isEqualTo("/" + name);
    device.sh("coffer locate vault a/missing").exits(1).says("Nothing in the vault matches");

    device.ok("coffer unmount mnt");
    String folder = device.ok("coffer locate vault /a/b --password-file pw");
    assertThat(stored).startsWith(folder + "/");
    assertThat(device.ok("coffer locate vault " + folder + " --password-file pw"))
        .isEqualTo("/a/b");
  }

  @Test
  void awkwardPathsWorkUnderLangC() throws Exception {
    String setUp =
        """
        export LANG=C LC_ALL=C COFFER_HOME=$PWD/$'it\\'s,\\n "'$(printf 'deep%.0s' {1..50})
        vault=$'v\\xc3\\xa4ult, "one" \\\\ $x' mnt=$'m\\xc3\\xb6unt,ro\\n point' file=$'\\xe6\\x97\\xa5'
        """;
    device.ok(setUp + MOUNT + "--create \"$vault\" \"$mnt\"; echo kept >\"$mnt/$file\"");

    assertThat(device.ok(setUp + "coffer status")).contains("v\u00e4ult, \"one\" \\ $x", "\\x0a");
    assertThat(device.ok(setUp + "coffer locate \"$vault\" \"$(coffer locate \"$vault\" $file)\""))
        .isEqualTo("/\u65e5");
    device.sh(setUp + MOUNT + "\"$vault\" second").exits(6).says("already unlocked");
    device.ok(setUp + "coffer unmount \"$mnt\"; [[ -z $(ls \"$mnt\") ]]");
    device.sh("coffer create $'\\xff' --password-file pw").exits(2).says("not valid UTF-8");
  }

  @Test
  void doctorPassesHereAndNamesWhatIsMissing() throws Exception {
    assertThat(device.ok("coffer doctor"))
        .contains("sealed and opened", "mounted and unmounted")
        .doesNotContain("problem");

    String bare = "mkdir -p bin; ln -sf $(which readlink) \"$(which coffer)\" bin/; PATH=$PWD/bin ";
    assertThat(device.sh(bare + "coffer doctor").exits(1).out()).contains("Install the fuse3");
    device.sh(bare + MOUNT + "--create vault mnt").exits(1).says("Install the fuse3");
  }

  @Test
  void doctorFailsForRcloneOnlyOnceAVaultIsLinked() throws Exception {
    assertThat(device.ok("coffer doctor")).containsPattern("ok +rclone +/.*, version 1\\.\\d\\d");
    device.ok("mkdir bin; ln -s $(which readlink fusermount3 coffer) bin/");
    String doctor = "PATH=$PWD/bin coffer doctor";
    assertThat(device.ok(doctor)).containsPattern("note +rclone").containsPattern("note +setpriv");

    device.createNew("sealed");
    device.ok("coffer sync vault --remote remote");
    assertThat(device.sh(doctor).exits(1).out())
        .containsPattern("problem +rclone .*not on the PATH");
    device.ok("printf '#!/bin/sh\\necho rclone v1.53.3-DEV\\n' >bin/rclone; chmod +x bin/rclone");
    assertThat(device.sh(doctor).exits(1).out()).containsPattern("problem +rclone .*1.53.3.*1.60");
  }

  private JsonObject status() throws Exception {
    return JsonParser.parseString(device.ok("coffer status vault --json")).getAsJsonObject();
  }
}
