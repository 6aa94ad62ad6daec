package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the kernel's caches make of changes to the vault's folder under a mount. */
class OutsideChangesTest {
  // The other device's vault is mounted at there. Files reach ours only through deliver and send.
  private static final String HELPERS =
      """
      import glob, mmap, subprocess
      def send(source, target):
          subprocess.run(['rsync', '-ac', '--delete', source + '/d/', target + '/d/'], check=True)
      def versions(name, ours, theirs):
          # Returns the stored path, which writing shows more quickly than `coffer locate`.
          before = set(glob.glob('vault/d/*/*/*'))
          put('mnt/' + name, ours), put('there/' + name, theirs)
          os.listdir('mnt'), os.listdir('there')  # A large append is stored after its answer.
          return (set(glob.glob('vault/d/*/*/*')) - before).pop()
      def deliver(path, in_place):
          old = os.stat(path)
          with open(path if in_place else 'arriving', 'r+b' if in_place else 'wb') as f:
              f.write(get(path.replace('vault', 'other', 1)))
              f.truncate()
          in_place or os.rename('arriving', path)
          os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
      def copies(name):
          return [get(p) for p in glob.glob(f'mnt/{name} (conflict *')]
      """;

  @RegisterExtension final Device device = new Device();

  @InBothModes
  void everyChangeShowsAndNoOpenFileMixesOrLosesAVersion(String mode) throws Exception {
    mountTwo(mode, "");
    changeUnderOpenFilesAndCaches();
  }

  @Test
  void andSoItIsWhenTheWatchesAreUsedUp() throws Exception {
    mountTwo("sealed", "JAVA_TOOL_OPTIONS=-Dcoffer.watches=0");
    changeUnderOpenFilesAndCaches();
  }

  /** There the kernel trusts names for longer. */
  @Test
  void andInALargeFolderWhoseWatchHasGone() throws Exception {
    mountTwo("cryptomator", "JAVA_TOOL_OPTIONS=-Dcoffer.watches=1");
    device.python(
        HELPERS
            + """
            replaced, removed = versions('replaced', b'old', b'newer'), versions('removed', b'', b'')
            os.mkdir('mnt/another')
            for i in range(8200):
                os.mknod(f'mnt/{i}')
            time.sleep(1.1)
            os.listdir('mnt'), os.listdir('mnt/another')
            deliver(replaced, False), os.unlink(removed)
            time.sleep(1.1)
            assert os.stat('mnt/replaced').st_size == 5 and get('mnt/replaced') == b'newer'
            assert not os.path.exists('mnt/removed')
            put('mnt/removed', b'again')
            assert get('mnt/removed') == b'again'
            """);
  }

  @InBothModes
  void aWatcherOfTheMountHearsOfWhatSyncBringsAndOfItsOwnChangesOnce(String mode) throws Exception {
    mountTwo(mode, "");
    device.python(
        HELPERS
            + """
            import select, struct
            libc = ctypes.CDLL(None)
            KINDS = {0x2: 'modified', 0x100: 'created', 0x200: 'deleted'}
            def events(wanted):
                heard = []
                while not set(wanted) <= set(heard):
                    assert select.select([watcher], [], [], 120)[0], heard
                    data = os.read(watcher, 65536)
                    while data:
                        _, mask, _, size = struct.unpack('iIII', data[:16])
                        heard.append(KINDS[mask & 0xfff] + ' ' + data[16:16 + size].decode().rstrip('\\0'))
                        data = data[16 + size:]
                return heard

            os.mkdir('mnt/in'), put('mnt/in/edited', b'old'), put('mnt/in/gone', b'old')
            send('vault', 'other')
            time.sleep(1.1)  # Until the other's kernel asks again.
            watcher = libc.inotify_init1(0)
            libc.inotify_add_watch(watcher, b'mnt/in', sum(KINDS))
            [entry.stat() for entry in os.scandir('mnt/in')]  # As a file manager does.

            put('there/in/edited', b'newer'), os.unlink('there/in/gone'), os.mkdir('there/in/folder')
            put('there/in/' + 'long' * 50, b'new')
            send('other', 'vault')
            events(['modified edited', 'deleted gone', 'created folder', 'created ' + 'long' * 50])
            assert os.stat('mnt/in/edited').st_size == 5 and not os.path.exists('mnt/in/gone')
            assert get('mnt/in/edited') == b'newer' and os.path.isdir('mnt/in/folder')
            assert get('mnt/in/' + 'long' * 50) == b'new'

            os.mkdir('mnt/in/own'), put('there/in/last', b'')
            subprocess.run(['rsync', '-ac', 'other/d', 'vault'], check=True)
            assert events(['created last']).count('created own') == 1
            """);
    assertThat(device.ok("cat home/state/logs/*")).isEmpty();
  }

  private void changeUnderOpenFilesAndCaches() throws Exception {
    device.python(
        HELPERS
            + """
            old, same, longer = os.urandom(200000), os.urandom(200000), os.urandom(300000)
            # The very next open sees the new size and bytes, whatever is cached or open.
            for i, (in_place, new, held) in enumerate(
                    (p, n, h) for p in (0, 1) for n in (same, longer, b'short') for h in (0, 1)):
                name, path = f'mnt/{i}', versions(str(i), old, new)
                assert get(name) == old == get(name)
                fd = os.open(name, os.O_RDONLY) if held else None
                deliver(path, in_place)
                assert get(name) == new and os.stat(name).st_size == len(new), i
                if held:
                    os.posix_fadvise(fd, 65536, 0, os.POSIX_FADV_DONTNEED)
                    try:
                        assert old.startswith(os.pread(fd, 1 << 20, 0)), i
                        assert os.pread(fd, 9, 100000) == old[100000:100009], i
                    except OSError as error:
                        assert in_place and error.errno in (errno.ESTALE, errno.EIO), i
                    os.close(fd)

            path = versions('mapped', old, longer)
            with open('mnt/mapped', 'r+b') as f, mmap.mmap(f.fileno(), 0) as mapped:
                deliver(path, False)
                mapped[:4] = b'ours'
                assert get('mnt/mapped') == longer and mapped[4:] == old[4:]
                mapped.flush()
            assert copies('mapped') == [b'ours' + old[4:]]

            for name, in_place in (('log', False), ('notes', True)):
                path = versions(name, b'one', b'theirs, longer')
                with open('mnt/' + name, 'ab', buffering=0) as f:
                    deliver(path, in_place)
                    assert get('mnt/' + name) == b'theirs, longer'
                    f.write(b' two')
                assert copies(name) == [b'one two']

            # Names and attributes that the kernel has cached, as present or as missing.
            os.mkdir('mnt/from')
            for name in ('from/f', 'gone', 'grown'):
                put('mnt/' + name, b'1')
            send('vault', 'other')
            put('there/added', b'a'), os.rename('there/from', 'there/to'), os.unlink('there/gone')
            put('there/grown', b'longer')
            names = ('added', 'to/f', 'from/f', 'gone', 'grown')
            assert [os.path.exists('mnt/' + name) for name in names] == [0, 0, 1, 1, 1]
            send('other', 'vault')
            os.rename(os.path.dirname(path), os.path.dirname(path) + ' (1)')
            time.sleep(2)
            assert [os.path.exists('mnt/' + name) for name in names] == [1, 1, 0, 0, 1]
            assert os.stat('mnt/grown').st_size == 6 and get('mnt/to/f') == b'1'
            """);
    assertThat(device.ok("coffer status")).contains("open here").doesNotContain("damaged");
  }

  @InBothModes
  void aFolderWhoseIdIsEmptyOrWhoseContentsAreGoneCanBeRemoved(String mode) throws Exception {
    device.mountNew(mode);
    device.ok(
        """
        mkdir -p mnt/top/empty; echo kept >mnt/top/empty/file
        id=$(find "$(coffer locate vault top)" -name dir.c9r)
        mkdir mnt/top/gone; echo x >mnt/top/gone/file
        contents=$(dirname "$(coffer locate vault top/gone/file)")
        coffer unmount mnt; : >"$id"; rm -r "$contents"
        coffer mount vault mnt --password-file pw
        """);
    device.sh("ls mnt/top/empty").exits(2).says("Input/output error");
    device.sh("ls mnt/top/gone").exits(2).says("Input/output error");
    device.sh("chmod 755 mnt/top/empty").exits(1).says("Input/output error");

    device.ok("rm -rf mnt/top; coffer unmount mnt; coffer mount vault mnt --password-file pw");
    assertThat(device.ok("ls -A mnt")).isEmpty();
    device
        .sh("coffer unmount mnt; coffer check vault --repair --password-file pw")
        .exits(5)
        .says("now repaired");
    device.ok("coffer mount vault mnt --password-file pw; grep -rqx kept mnt");
  }

  @InBothModes
  void lockingKeepsWritesToAFileThatSyncTookAndAVanishedVaultGivesErrors(String mode)
      throws Exception {
    device.mountNew(mode);
    device.ok(
        """
        exec 3>mnt/f; echo ours >&3
        find vault/d -type f ! -name dirid.c9r -delete
        coffer unmount --force mnt; coffer mount vault mnt --password-file pw
        [[ $(cat mnt/f\\ *) == ours ]]
        """);
    device.python(
        """
        import shutil
        os.mkdir('mnt/d'), put('mnt/d/f', b'f')
        fd = os.open('mnt/d/f', os.O_WRONLY)
        shutil.rmtree('vault')
        time.sleep(1.1)
        fails(errno.EIO, os.listdir, 'mnt')
        for call, *arguments in (
                (get, 'mnt/d/f'), (put, 'mnt/new', b''), (os.mkdir, 'mnt/e'), (os.write, fd, b'x')):
            fails(errno.EIO, call, *arguments)
        assert not os.path.exists('vault')
        """);
    assertThat(device.ok("cat home/state/logs/*"))
        .contains("folder is gone")
        .doesNotContain("internal");
    device.ok("coffer unmount mnt");
  }

  @Test
  void sealingAnewOnAFullDiskLeavesTheOldFileWhole() throws Exception {
    Device.assumeRoot("mount a small disk and give a file away");
    device.ok("mkdir vault; mount -t tmpfs -o size=3m small vault");
    device.mountNew("sealed");
    device.ok(
        """
        head -c 1000000 /dev/urandom >plain; cp plain mnt/f; chown 7:8 mnt/f; chmod 604 mnt/f
        stored=$(find vault/d -size +1); head -c 48 "$stored" >header
        exec 3>>mnt/f
        coffer recovery-key vault --replace --password-file pw >/dev/null; sleep 1.5
        head -c 1500000 /dev/zero >vault/filler
        if echo more >&3; then exit 1; fi 2>error; grep 'No space' error
        cmp plain mnt/f; cmp -n 48 header "$stored"; [[ -z $(find vault/d -name '*.tmp') ]]
        rm vault/filler; printf more | tee -a plain >&3
        cmp plain mnt/f; [[ $(stat -c '%u %g %a' "$stored") == '7 8 604' ]]
        if cmp -n 24 header "$stored"; then exit 1; fi
        """);
  }

  /** Mounts a new vault at mnt, and another device's copy of it at there. */
  private void mountTwo(String mode, String variables) throws Exception {
    device.createNew(mode);
    device.ok(
        """
        if [[ MODE == sealed ]]; then
          COFFER_HOME=$PWD/other-home coffer recover vault --password-file pw --recovery-key-file key
        fi
        cp -a vault other
        COFFER_HOME=$PWD/other-home coffer mount other there --password-file pw & there=$!
        VARIABLES coffer mount vault mnt --password-file pw; wait $there
        """
            .replace("MODE", mode)
            .replace("VARIABLES", variables));
  }
}
