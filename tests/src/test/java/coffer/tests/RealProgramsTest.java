package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.extension.RegisterExtension;

class RealProgramsTest {
  @RegisterExtension final Device device = new Device();

  @InBothModes
  void rsyncFindsNoDifferenceAndTheVaultShowsNothing(String mode) throws Exception {
    device.mountNew(mode);
    device.ok(
        """
        cp -a /usr/include/linux tree; ((SCALE > 1)) || rm tree/[a-eg-z]*.h
        ln -s fs.h tree/link-to-fs.h
        rsync -a --modify-window=-1 tree mnt/
        """);
    device.remount();

    assertThat(device.ok("rsync -anci --delete tree mnt/")).isEmpty();
    String times = "find tree -printf '%p %T@ %m %y\\n' | sort";
    assertThat(device.ok("cd mnt; " + times)).isEqualTo(device.ok(times)).contains("fs.h");
    device.ok("grep -rqF '#define ' tree");
    device.sh("grep -rlF -e '#define ' -e netfilter -e link-to-fs vault home").exits(1);
    assertThat(device.ok("find vault -name '*netfilter*' -o -name '*.h' -o -type l")).isEmpty();
  }

  @InBothModes
  void quickSavesSparseCopiesOpenMovesAndMacNamesSurvive(String mode) throws Exception {
    device.mountNew(mode);
    String verify =
        """
        assert get('mnt/saved') in (b'a' * 40000, b'b' * 40000)
        assert get('mnt/sparse') == get('mnt/sought') == b'x' + bytes(99999)
        assert get('mnt/short') == b'012345'
        """;
    device.python(
        """
        from concurrent.futures import ThreadPoolExecutor
        def save(letter):
            for _ in range(100):
                put('mnt/saved', letter * 40000)
                assert set(get('mnt/saved')) <= set(b'ab')
        list(ThreadPoolExecutor().map(save, (b'a', b'b')))

        put('holes', b'x'), os.truncate('holes', 100000)
        assert os.system('cp --sparse=always holes mnt/sparse') == 0
        with open('mnt/sought', 'wb') as f:
            f.write(b'x'), f.seek(99999), f.write(bytes(1))

        os.mkdir('mnt/d')
        names = ['mnt/' + name for name in ('l' * 255, 'm' * 200, 'd/s', 'd/' + 'n' * 255, 's', 'short')]
        with open(names[0], 'wb', buffering=0) as f:
            for i, (old, new) in enumerate(zip(names, names[1:])):
                f.write(b'%d' % i), os.rename(old, new)
            f.write(b'5')

        os.makedirs('mac/u\\u0308ber'), put('mac/u\\u0308ber/cafe\\u0301', b'typed on a Mac')
        """
            + verify);
    device.ok("rsync -a mac mnt/");
    device.remount();
    device.python(verify + "assert get('mnt/mac/\\xfcber/caf\\xe9') == b'typed on a Mac'");
    assertThat(device.ok("rsync -ai -O mac mnt/; cat home/state/logs/*")).isEmpty();
  }

  @InBothModes
  void gitCommitsClonesAndRepacks(String mode) throws Exception {
    device.mountNew(mode);
    device.ok(
        """
        export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.org
        git init -q -b main mnt/repo; cd mnt/repo
        cp -a /usr/include/linux/netfilter .; ln -s netfilter link
        printf '#!/bin/sh\\necho ran\\n' >run; chmod +x run; echo mac >$'cafe\\xcc\\x81'
        git add .; git commit -qm one
        git switch -qc other; git mv netfilter moved; git commit -qm two
        git switch -q main; git merge -q other; git gc -q
        git clone -q . ../clone
        """);
    device.remount();

    device.ok("git -C mnt/repo fsck --strict; git -C mnt/clone fsck --strict");
    assertThat(device.ok("git -C mnt/repo status --porcelain")).isEmpty();
    assertThat(device.ok("mnt/clone/run")).isEqualTo("ran");
    device.ok("diff -r /usr/include/linux/netfilter mnt/clone/moved");
  }

  @InBothModes
  void sqliteInWalModeTakesParallelWriters(String mode) throws Exception {
    device.mountNew(mode);
    assertThat(device.ok("sqlite3 mnt/db 'pragma journal_mode=wal; create table t(w, n, b)'"))
        .isEqualTo("wal");
    device.ok(
        """
        write() {
          for n in $(seq $((60 * SCALE))); do echo "insert into t values($1, $n, randomblob(3000));"; done |
            sqlite3 -bail -cmd '.timeout 120000' mnt/db
        }
        for w in 1 2 3; do write $w & writers+=($!); done
        for writer in "${writers[@]}"; do wait "$writer"; done
        sqlite3 mnt/db 'delete from t where n > 40; vacuum'
        """);
    device.remount();

    assertThat(device.ok("sqlite3 mnt/db 'pragma integrity_check; select count(*), sum(n) from t'"))
        .isEqualTo("ok\n120|2460");
  }
}
