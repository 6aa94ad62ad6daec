package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.extension.RegisterExtension;

/** Hard links, sockets, extended attributes and the rarer calls, through a real mount. */
class LinksAndAttributesTest {
  @RegisterExtension final Device device = new Device();

  @InBothModes(always = true)
  void rsyncFindsNoDifferenceAfterARemountAndProgramsThatNeedThemWork(String mode)
      throws Exception {
    String script =
        """
        mount() { coffer mount vault Vault --password-file pw; }
        mkdir -p tree/sub; echo one >tree/f; ln tree/f tree/sub/again; ln -s f tree/link
        ln tree/f tree/$(printf 'long%.0s' {1..60}); mkfifo tree/fifo; chmod 751 tree/f
        if [[ MODE == sealed ]]; then
          setfattr -n user.a -v $(printf 'a%.0s' {1..3000}) tree/f; setfattr -n user.b tree/sub
        fi
        coffer mount --create --mode MODE vault Vault --password-file pw >words
        rsync -aHX tree Vault/; cp -a tree Vault/copied; tar -c tree | tar -xC Vault/copied

        cd Vault; export GNUPGHOME=$PWD/gnupg; mkdir -m 700 gnupg
        gpg -q --batch --passphrase '' --quick-gen-key test@example.org ed25519
        echo signed | gpg -q --sign | gpg -q --decrypt 2>/dev/null; gpgconf --kill all
        ssh-keygen -qt ed25519 -N '' -f key; for host in a b; do echo $host $(<key.pub); done >hosts
        ssh-keygen -qR a -f hosts >&2; cut -c1 hosts hosts.old | xargs
        git init -q repo; git -C repo -c user.name=n -c user.email=e commit -qm one --allow-empty
        git clone -q --local repo clone; find clone/.git/objects -type f -printf '%n\\n' | uniq
        cd; until coffer unmount Vault; do sleep 0.2; done; mount

        rsync -aHXnci --delete --modify-window=-1 tree Vault/
        stat -c %h Vault/{tree,copied,copied/tree}/f | xargs
        echo two >>Vault/tree/sub/again; xargs <Vault/tree/f
        find vault ! -type d ! -type f; coffer check vault >&2; coffer unmount Vault
        """;
    assertThat(device.asOrdinaryUser(script.replace("MODE", mode)).exits(0).out())
        .isEqualTo("signed\nb a b\n2\n3 3 3\none two\n");
  }

  @InBothModes
  void theRarerCallsDoWhatTheyDoElsewhere(String mode) throws Exception {
    device.mountNew(mode);
    String verify =
        """
        assert get('mnt/f') == b'x' * 100 + bytes(70000) + b'x' * 29800 + bytes(200)
        assert get('mnt/copy') == get('mnt/f')[50:90050]
        assert get('mnt/folder') == b'nameless, then named' and os.listdir('mnt/named') == ['in']
        assert os.stat('mnt/folder').st_mode & 0o777 == 0o640
        assert stat.S_ISSOCK(os.stat('mnt/socket').st_mode)
        """;
    device.python(
        """
        import socket, stat
        libc, long = ctypes.CDLL(None, use_errno=True), ctypes.c_long
        KEEP_SIZE, PUNCH, COLLAPSE, ZERO, EXCHANGE, FOLLOW = 1, 2, 8, 16, 2, 0x400
        def allocate(flags, at, length):
            return libc.fallocate(fd, flags, long(at), long(length)) and ctypes.get_errno()

        put('mnt/f', b'x' * 100000)
        fd = os.open('mnt/f', os.O_RDWR)
        assert allocate(KEEP_SIZE, 0, 500000) == 0 == allocate(PUNCH | KEEP_SIZE, 100, 70000)
        assert allocate(ZERO | KEEP_SIZE, 99950, 1000) == 0 and os.fstat(fd).st_size == 100000
        assert allocate(ZERO, 99900, 200) == 0 and allocate(COLLAPSE, 0, 4096) == errno.EOPNOTSUPP
        assert os.copy_file_range(fd, os.open('mnt/copy', os.O_CREAT | os.O_WRONLY), 90000, 50) == 90000

        fd = os.open('mnt', os.O_TMPFILE | os.O_RDWR, 0o640)
        os.write(fd, b'nameless')
        assert os.fstat(fd).st_nlink == 0 and sorted(os.listdir('mnt')) == ['copy', 'f']
        assert libc.linkat(-100, b'/proc/self/fd/%d' % fd, -100, b'mnt/named', FOLLOW) == 0
        os.write(fd, b', then named')
        os.write(os.open('mnt', os.O_TMPFILE | os.O_RDWR), b'never named')
        os.mkdir('mnt/folder'), put('mnt/folder/in', b'')
        assert libc.renameat2(-100, b'mnt/named', -100, b'mnt/folder', EXCHANGE) == 0

        server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
        server.bind('mnt/socket'), server.listen(), client.connect('mnt/socket'), client.send(b'hi')
        assert server.accept()[0].recv(9) == b'hi'

        if 'MODE' == 'sealed':
            os.setxattr('mnt/f', 'user.a', bytes(8000), os.XATTR_CREATE)
            fails(errno.EEXIST, os.setxattr, 'mnt/f', 'user.a', b'', os.XATTR_CREATE)
            fails(errno.ENODATA, os.setxattr, 'mnt/f', 'user.b', b'', os.XATTR_REPLACE)
            fails(errno.ENOSPC, os.setxattr, 'mnt/f', 'user.b', bytes(9000))
            assert os.listxattr('mnt/f') == ['user.a'] and os.getxattr('mnt/f', 'user.a') == bytes(8000)
            os.removexattr('mnt/f', 'user.a')
            fails(errno.ENODATA, os.getxattr, 'mnt/f', 'user.a')
        else:
            fails(errno.EOPNOTSUPP, os.setxattr, 'mnt/f', 'user.a', b'')
        """
                .replace("MODE", mode)
            + verify);
    device.remount();
    device.python("import stat\n" + verify);
    assertThat(device.ok("coffer check vault >&2; find vault -name '*.tmp'; cat home/state/logs/*"))
        .isEmpty();
  }
}
