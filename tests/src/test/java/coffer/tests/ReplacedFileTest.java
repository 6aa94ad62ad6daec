package coffer.tests;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Programs that use a name while sync puts one file after another under it. */
@Tag("quick")
class ReplacedFileTest {
  @RegisterExtension final Device device = new Device();

  /** In Cryptomator mode, where the same versions can come round again. SoakTest is sealed. */
  @Test
  void noCallFailsAndNoOpenGetsTheVersionBefore() throws Exception {
    device.mountNew("cryptomator");
    device.python(
        """
        import glob
        from concurrent.futures import ThreadPoolExecutor
        plain, stored = [bytes([n]) * (9 + n * 331) for n in range(200)], []
        for version in plain:
            put('mnt/f', version)
            os.listdir('mnt')  # A large append is stored after its answer.
            path, = (p for p in glob.glob('vault/d/*/*/*') if not p.endswith('dirid.c9r'))
            stored.append(get(path))
        delivered = len(plain) - 1

        def deliver():
            global delivered
            put('arriving', stored[(delivered + 1) % len(plain)])
            os.rename('arriving', path)
            delivered += 1
        def read(flags):
            oldest, fd = delivered, os.open('mnt/f', flags)
            newest, found = delivered + 1, os.pread(fd, 1 << 20, 0)
            os.close(fd)
            assert found in (plain[n % len(plain)] for n in range(oldest, newest + 1)), (
                found[:1], len(found), oldest, newest)
        def stat():
            assert (os.stat('mnt/f').st_size - 9) % 331 == 0
        def repeat(call, *arguments):
            for _ in range(500 * SCALE):
                call(*arguments)

        with ThreadPoolExecutor(4) as pool:
            programs = [pool.submit(repeat, *work) for work in (
                (read, os.O_RDONLY), (read, os.O_RDONLY), (read, os.O_RDWR | os.O_CREAT), (stat,))]
            while not all(program.done() for program in programs):
                deliver()
            for program in programs:
                program.result()

        # One that has the version before open keeps it, and can open that again by its descriptor.
        before, fd = get('mnt/f'), os.open('mnt/f', os.O_RDONLY)
        deliver()
        for _ in range(2):
            assert get(f'/proc/self/fd/{fd}') == before
            read(os.O_RDONLY)
        assert os.listdir('mnt') == ['f']
        """);
  }
}
