package coffer.tests;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs of small writes are held for a moment, which no program may be able to tell. */
@Tag("quick")
class SmallWritesTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void theyAreSealedTogetherAndShowAsIfEachWasStoredAtOnce() throws Exception {
    device.mountNew("sealed");
    device.python(
        """
        import glob, random
        rng = random.Random(1)
        model = bytearray(rng.randbytes(4 << 20))
        put('mnt/f', model)
        stored = max(glob.glob('vault/d/*/*/*'), key=os.path.getsize)
        fd = os.open('mnt/f', os.O_RDWR)
        def write(at, size):
            model[at:at + size] = data = rng.randbytes(size)
            assert os.pwrite(fd, data, at) == size

        # With no further request they reach the vault, and neighbours share the start of a nonce.
        for _ in range(512):
            write(len(model), 4096)
        blocks = len(model) // 32768 + 1
        while os.path.getsize(stored) < 48 + len(model) + 28 * blocks:
            time.sleep(0.01)
        sealed = get(stored)
        marks = {sealed[48 + i * 32796:][:8] for i in range(128, blocks - 1)}
        assert len(marks) < 64, 'each block was sealed by itself'

        for round in range(30 * SCALE):
            for _ in range(rng.randint(2, 20)):
                at = len(model) if rng.random() < round % 3 / 2 else rng.randrange(len(model))
                write(at, rng.choice([1, 100, 4096, 20000]))
            if round % 2:
                assert os.stat('mnt/f').st_size == len(model)
            else:
                os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
                assert get('mnt/f') == model

        for _ in range(9):
            write(len(model), 10)
        os.utime(fd, ns=(1, 2))
        os.close(fd)
        put('expected', model)
        """);
    device.remount();
    device.ok("cmp expected mnt/f; [[ $(stat -c %.9Y mnt/f) == 0.000000002 ]]");
  }

  @Test
  void aFullDiskRefusesOneRatherThanLoseThoseBeforeIt() throws Exception {
    Device.assumeRoot("mount a small file system");
    device.ok(
        """
        mkdir disk; mount -t tmpfs -o size=3m disk disk
        coffer mount --create disk/vault mnt --password-file pw
        """);
    device.python(
        """
        import subprocess
        fd, accepted = os.open('mnt/f', os.O_WRONLY | os.O_CREAT | os.O_APPEND), bytearray()
        def fill():
            while True:
                data = os.urandom(1000)
                accepted.extend(data[:os.write(fd, data)])
        fails(errno.ENOSPC, fill)
        os.fsync(fd)
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
        assert len(accepted) > 2 << 20 and get('mnt/f') == accepted
        assert b'was lost' not in subprocess.check_output(['coffer', 'status', 'disk/vault'])
        """);
  }
}
