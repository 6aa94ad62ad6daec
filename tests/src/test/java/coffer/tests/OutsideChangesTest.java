package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the kernel's caches make of changes to the vault's folder under a mount. */
class OutsideChangesTest {
  // Finds an entry's stored file by what making it adds, which is quicker than `coffer locate`.
  private static final String HELPERS =
      """
      import glob, mmap, shutil
      def stored(make, *arguments):
          files = lambda: {p for p in glob.glob('vault/d/**', recursive=True) if os.path.isfile(p)}
          before = files()
          make(*arguments)
          os.listdir('mnt')  # Waits for a large append, which is answered before it is stored.
          return max(files() - before, key=lambda p: not p.endswith('dirid.c9r'))
      def version(data):
          path = stored(put, 'mnt/scratch', data)
          sealed = get(path)
          os.unlink('mnt/scratch')
          return sealed
      def deliver(path, sealed, in_place):
          old = os.stat(path)
          with open(path if in_place else 'arriving', 'r+b' if in_place else 'wb') as f:
              f.write(sealed)
              f.truncate()
          in_place or os.rename('arriving', path)
          os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
      def copies(name):
          return [get(p) for p in glob.glob(f'mnt/{name} (conflict *')]
      """;

  @RegisterExtension final Device device = new Device();

  @InBothModes
  void everyChangeShowsAndNoOpenFileMixesOrLosesAVersion(String mode) throws Exception {
    device.mountNew(mode);
    device.python(
        HELPERS
            + """
            old, same, longer = os.urandom(200000), os.urandom(200000), os.urandom(300000)
            # The very next open sees the new size and bytes, whatever is cached or open.
            for i, (in_place, new, held) in enumerate(
                    (p, n, h) for p in (0, 1) for n in (same, longer, b'short') for h in (0, 1)):
                name, sealed = f'mnt/{i}', version(new)
                path = stored(put, name, old)
                assert get(name) == old == get(name)
                fd = os.open(name, os.O_RDONLY) if held else None
                deliver(path, sealed, in_place)
                assert get(name) == new and os.stat(name).st_size == len(new), i
                if held:
                    os.posix_fadvise(fd, 65536, 0, os.POSIX_FADV_DONTNEED)
                    try:
                        assert old.startswith(os.pread(fd, 1 << 20, 0)), i
                        assert os.pread(fd, 9, 100000) == old[100000:100009], i
                    except OSError as error:
                        assert in_place and error.errno in (errno.ESTALE, errno.EIO), i
                    os.close(fd)

            sealed = version(longer)
            path = stored(put, 'mnt/mapped', old)
            with open('mnt/mapped', 'r+b') as f, mmap.mmap(f.fileno(), 0) as mapped:
                deliver(path, sealed, False)
                mapped[:4] = b'ours'
                assert get('mnt/mapped') == longer and mapped[4:] == old[4:]
                mapped.flush()
            assert copies('mapped') == [b'ours' + old[4:]]

            for name, in_place in (('log', False), ('notes', True)):
                sealed, path = version(b'theirs, longer'), stored(put, 'mnt/' + name, b'one')
                with open('mnt/' + name, 'ab', buffering=0) as f:
                    deliver(path, sealed, in_place)
                    assert get('mnt/' + name) == b'theirs, longer'
                    f.write(b' two')
                assert copies(name) == [b'one two']

            # Names and attributes that the kernel has cached, as present or as missing.
            added, moved = stored(put, 'mnt/added', b'a'), stored(os.mkdir, 'mnt/to')
            os.rename(added, 'later'), os.rmdir('mnt/to')
            folder = stored(os.mkdir, 'mnt/from')
            put('mnt/from/f', b'f')
            gone, grown = stored(put, 'mnt/gone', b'g'), stored(put, 'mnt/grown', b'g')
            twice = stored(put, 'mnt/twice', b't')
            time.sleep(1.1)
            assert [os.path.exists('mnt/' + n) for n in ('added', 'to', 'from/f', 'gone', 'grown')] == [0, 0, 1, 1, 1]
            os.rename('later', added), os.unlink(gone), deliver(grown, sealed, True)
            os.rename(os.path.dirname(folder), os.path.dirname(moved))
            os.mkdir(os.path.dirname(twice) + ' (1)')
            os.rename(twice, os.path.dirname(twice) + ' (1)/' + os.path.basename(twice))
            time.sleep(2)
            assert os.stat('mnt/grown').st_size == 14
            assert [get('mnt/' + n) for n in ('added', 'to/f', 'twice')] == [b'a', b'f', b't']
            assert not os.path.exists('mnt/gone') and not os.path.exists('mnt/from')
            """);
    assertThat(device.ok("coffer status")).contains("open here").doesNotContain("damaged");
    // So it makes no difference whether inotify is exhausted, has overflowed or is absent.
    assertThat(
            device.ok("ls -l /proc/$(coffer status --json | grep -Po '\"pid\": \\K\\d+')/fd || :"))
        .doesNotContain("notify");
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
}
