package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the exercisers and the model test do not reach. Python makes the exact system calls. */
@Tag("quick")
class PosixTest {
  @RegisterExtension final Device device = new Device();

  @InBothModes
  void openFilesOutliveTheirNamesAndRenamesAreAtomic(String mode) throws Exception {
    device.mountNew(mode);
    device.python(
        """
        import threading
        os.chdir('mnt')
        for name in ('short', 'long' * 60):
            for remove in (lambda: os.unlink(name), lambda: (put('new', b'new'), os.rename('new', name))):
                put(name, b'old')
                fd = os.open(name, os.O_RDONLY)
                remove()
                again = os.open(f'/proc/self/fd/{fd}', os.O_RDWR)
                os.pwrite(again, b'er', 3)
                os.fchmod(fd, 0o600)
                os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
                assert os.pread(fd, 9, 0) == b'older'
                assert (os.fstat(fd).st_nlink, os.fstat(fd).st_mode & 0o777) == (0, 0o600)
                os.close(fd), os.close(again)
            assert get(name) == b'new'

            seen = set()
            def watch():
                while not done:
                    try:
                        seen.add(get(name))
                    except OSError as error:
                        seen.add(error.errno)
            done = False
            watchers = [threading.Thread(target=watch) for _ in range(3)]
            [watcher.start() for watcher in watchers]
            for i in range(170 * SCALE):
                put('next', b'version %d' % (i % 2))
                os.rename('next', name)
            done = True
            [watcher.join() for watcher in watchers]
            assert seen - {b'new'} == {b'version 0', b'version 1'}, seen

            rename2 = ctypes.CDLL(None, use_errno=True).renameat2
            put('from', b'from')
            assert rename2(-100, b'from', -100, name.encode(), 1) == -1
            assert ctypes.get_errno() == errno.EEXIST and get(name) == b'version 1'
            os.unlink(name)
            assert rename2(-100, b'from', -100, name.encode(), 1) == 0 and get(name) == b'from'
            os.unlink(name)
        assert os.listdir() == []
        """);
    assertThat(device.ok("find vault/d -mindepth 3 -printf '%f\\n'")).isEqualTo("dirid.c9r");
  }

  @InBothModes
  void inodesAndNanosecondsSurviveRenamesAndRemounts(String mode) throws Exception {
    device.mountNew(mode);
    String stat = "stat -c '%i %a %x %y' ";
    String before =
        device.ok(
            """
            cd mnt; mkdir d; echo x >f; ln -s f l; chmod 2750 d; chmod 604 f
            touch -h -d '1969-07-20 20:17:40.123456789' d f; touch -h -d '2200-01-01 0:0:0.000000001' l
            """
                + stat
                + "d f l");
    device.ok("cd mnt; for n in d f l; do mv $n $n$(printf 'x%.0s' {1..254}); done");
    device.remount();

    assertThat(device.ok(stat + "mnt/*")).isEqualTo(before).contains(".123456789", ".000000001");
    assertThat(device.ok("stat -f -c '%l %b %S' mnt"))
        .isEqualTo(device.ok("stat -f -c '255 %b %S' vault"));
    device.python(
        """
        os.chdir('mnt')
        assert all(e.inode() == e.stat(follow_symlinks=False).st_ino for e in os.scandir())
        with open('saved', 'wb', buffering=0) as f:
            f.write(b'text')
            written = os.fstat(f.fileno()).st_mtime_ns
            os.fsync(f.fileno())
        get('saved')
        time.sleep(1.1)  # Until the kernel asks again.
        assert os.stat('saved').st_mtime_ns == written
        """);
  }

  @InBothModes(always = true)
  void refusesWhatItCannotHoldAndKeepsNamesApart(String mode) throws Exception {
    device.mountNew(mode);
    device.python(
        """
        os.chdir('mnt')
        put('f', b'')
        fails(errno.EPERM, os.mknod, 'device', 0o020600, os.makedev(1, 3))
        fails(errno.EOPNOTSUPP, os.setxattr, 'f', 'system.a', b'b')
        fails(errno.ENAMETOOLONG, put, 'n' * 256, b'')
        fails(errno.EFBIG, os.truncate, 'f', 1 << 55)
        assert os.listdir() == ['f'] and get('f') == b''

        os.mknod('plain')
        os.symlink(b'\\xff' * 4095, 'link')
        assert os.readlink(b'link') == b'\\xff' * 4095
        composed, decomposed = 'caf\\u00e9', 'cafe\\u0301'
        for made, sought in ((composed, decomposed), (decomposed, composed)):
            assert not os.path.exists(sought)
            put(made, b'one file')
            assert get(sought) == b'one file' and len(os.listdir()) == 4
            os.unlink(sought)
            assert not os.path.exists(made)
        """);
  }

  @InBothModes
  void manyThreadsShareFilesAndFolders(String mode) throws Exception {
    device.mountNew(mode);
    String verify =
        """
        assert get('mnt/shared') == b''.join(bytes([i % 6]) * 5000 for i in range(200 * SCALE))
        assert sorted(get('mnt/log').split()) == sorted(b'%d' % i for i in range(200 * SCALE))
        assert sorted(map(int, os.listdir('mnt/many'))) == list(range(200 * SCALE))
        """;
    device.python(
        """
        from concurrent.futures import ThreadPoolExecutor
        os.mkdir('mnt/many')
        def work(i):
            for name, flags, write in (
                    ('shared', 0, lambda fd: os.pwrite(fd, bytes([i % 6]) * 5000, i * 5000)),
                    ('log', os.O_APPEND, lambda fd: os.write(fd, b'%d\\n' % i))):
                fd = os.open('mnt/' + name, os.O_WRONLY | os.O_CREAT | flags)
                write(fd)
                os.close(fd)
            os.mkdir(f'mnt/{i}')
            put(f'mnt/{i}/f', b'x')
            os.rename(f'mnt/{i}/f', f'mnt/many/{i}')
            os.rmdir(f'mnt/{i}')
            os.listdir('mnt')
        list(ThreadPoolExecutor(6).map(work, range(200 * SCALE)))
        """
            + verify);
    device.remount();
    device.python(verify);
    assertThat(device.ok("cat home/state/logs/*")).isEmpty();
  }

  @InBothModes
  void aLargeAppendIsWholeWhateverFollowsAtOnce(String mode) throws Exception {
    device.mountNew(mode);
    String verify =
        """
        for i in range(20 * SCALE):
            assert get(f'mnt/{i}') == bytes([i]) * 600000 + b'end'
            assert os.stat(f'mnt/{i}').st_mtime_ns == i
        """;
    device.python(
        """
        for i in range(20 * SCALE):
            for part in (bytes([i]) * 300000, bytes([i]) * 300000, b'end'):
                fd = os.open('mnt/new', os.O_WRONLY | os.O_APPEND | os.O_CREAT)
                os.write(fd, part)
                os.utime(fd, ns=(i, i)) if i % 2 else os.listdir('mnt')
                os.close(fd)
            os.utime('mnt/new', ns=(i, i))
            os.rename('mnt/new', f'mnt/{i}')
        """
            + verify);
    device.remount();
    device.python(verify);
  }

  @InBothModes
  void anExclusivelyCreatedFileAgreesWithItsMapAndOtherHandles(String mode) throws Exception {
    device.mountNew(mode);
    device.python(
        """
        import mmap, random
        random.seed(1)
        model = bytearray(random.randbytes(300000))
        uncached = os.open('mnt/f', os.O_RDWR | os.O_CREAT | os.O_EXCL)
        os.write(uncached, model)
        cached = os.open('mnt/f', os.O_RDWR)
        mapped = mmap.mmap(uncached, 0)
        for step in range(1000 * SCALE):
            start = random.randrange(len(model))
            span = slice(start, min(len(model), start + random.randrange(1, 70000)))
            data = random.randbytes(span.stop - start)
            fd = random.choice((uncached, cached, None))
            if random.random() < 0.5:
                assert (os.pread(fd, len(data), start) if fd else mapped[span]) == model[span], step
            elif fd:
                model[span] = data
                os.pwrite(fd, data, start)
            else:
                model[span] = mapped[span] = data
        put('expected', model)
        """);
    device.remount();
    device.ok("cmp expected mnt/f");
  }

  @InBothModes
  void aDamagedBlockFailsItsOwnReadsAlone(String mode) throws Exception {
    device.mountNew(mode);
    device.ok(
        """
        head -c 1000000 /dev/urandom >plain; cp plain mnt/secret-name; cp plain mnt/half
        stored=$(coffer locate vault secret-name) half=$(coffer locate vault half)
        coffer unmount mnt
        dd if=/dev/zero of="$stored" bs=1 count=16 seek=$((5 * 32796 + 1000)) conv=notrunc
        truncate -s 500000 "$half"
        coffer mount vault mnt --password-file pw
        """);
    device.python(
        """
        plain, fd = get('plain'), os.open('mnt/secret-name', os.O_RDWR)
        for at in range(0, len(plain), 32768):
            if at == 5 * 32768:
                fails(errno.EIO, os.pread, fd, 100, at)
                fails(errno.EIO, os.pread, fd, 100, at + 32000)
                fails(errno.EIO, os.pwrite, fd, b'x', at)
            else:
                assert os.pread(fd, 32768, at) == plain[at:at + 32768], at
        fails(errno.EIO, get, 'mnt/secret-name')
        fails(errno.EIO, get, 'mnt/half')
        assert sorted(os.listdir('mnt')) == ['half', 'secret-name']
        """);
    assertThat(device.ok("cat home/state/logs/*")).contains("damaged").doesNotContain("secret");
    assertThat(device.ok("coffer status")).contains("warning", "damaged");
  }

  @Test
  void everyWayOfAskingForDurabilityReachesTheDisk() throws Exception {
    Device.assumeRoot("trace the vault process");
    device.createNew("sealed");
    device.start(
        "exec strace -f -y -Y --seccomp-bpf -e trace=fsync,fdatasync,syncfs -o trace"
            + " coffer mount --foreground vault mnt --password-file pw");
    device.await("mountpoint -q mnt");
    String syncsAll = "<fuse-[0-9]+> +syncfs"; // For a request, and not for a checkpoint.

    for (String flags :
        List.of("conv=fsync", "conv=fdatasync", "oflag=sync", "oflag=dsync conv=excl")) {
      device.ok("dd if=/dev/zero bs=1M count=1 'of=mnt/" + flags + "' " + flags);
      assertThat(device.ok("cat trace"))
          .as(flags)
          .contains(device.ok("coffer locate vault '" + flags + "'"))
          .doesNotContainPattern(syncsAll);
    }
    // A file is only as durable as the id of the folder that leads to it.
    device.ok(
        """
        before=$(wc -c <trace); mkdir mnt/new; dd if=pw of=mnt/new/f conv=fsync
        [[ $(tail -c +$before trace) == *syncfs* ]]
        """);
  }

  @InBothModes
  void aFullDiskLosesNoOldByte(String mode) throws Exception {
    Device.assumeRoot("mount a small disk");
    device.ok("mkdir vault; mount -t tmpfs -o size=1m small vault");
    device.mountNew(mode);
    device.python(
        """
        old = os.urandom(40000)
        put('mnt/f', old)
        fails(errno.ENOSPC, put, 'mnt/filler', bytes(2 << 20))
        fd = os.open('mnt/f', os.O_WRONLY)
        fails(errno.ENOSPC, os.ftruncate, fd, 1000000)
        for size in (1 << 20, 100000, 5000):
            try:
                while True:
                    old += b'n' * os.pwrite(fd, b'n' * size, len(old))
            except OSError as error:
                assert error.errno == errno.ENOSPC
        fails(errno.ENOSPC, lambda: [os.mkdir(f'mnt/{i}') for i in range(9)])
        put('expected', old)
        """);
    device.remount();
    device.ok("cmp expected mnt/f; ls -lR mnt; cat mnt/filler >/dev/null; rm -r mnt/*");
  }
}
