package coffer.tests;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The nodes beyond a limit are forgotten or moved to disk, which no program may be able to tell.
 */
class ManyNodesTest {
  private static final String HELPERS =
      """
      import mmap
      def crowd(name):
          for folder in range(30):
              os.makedirs(f'{top}/{name}/{folder}')
              for file in range(10):
                  put(f'{top}/{name}/{folder}/{file}', b'')
      def is_cached(name):
          fd = os.open(name, os.O_RDONLY)
          with mmap.mmap(fd, 0, access=mmap.ACCESS_COPY) as pages:
              start, state = ctypes.c_char.from_buffer(pages), ctypes.c_ubyte()
              assert libc.mincore(ctypes.byref(start), ctypes.c_size_t(1), ctypes.byref(state)) == 0
              del start
          os.close(fd)
          return state.value & 1
      def cache(name):
          # An open drops the pages until the kernel has told of the first one's close, in its own time.
          for _ in range(600):
              if get(name) and is_cached(name):
                  return
              time.sleep(0.1)
          raise AssertionError(name + ' is never cached')
      libc, top = ctypes.CDLL(None), os.path.abspath('mnt')
      """;

  @RegisterExtension final Device device = new Device();

  /** As on a kernel that cannot prune. */
  private void mountWithFewNodesInMemory() throws Exception {
    device.ok(
        "JAVA_TOOL_OPTIONS='-Dcoffer.nodes=999999 -Dcoffer.nodes.inMemory=50 -Dcoffer.cells=64'"
            + " coffer mount --create vault mnt --password-file pw");
  }

  private void mountWithRoomForFewNodes() throws Exception {
    int[] kernel =
        Stream.of(System.getProperty("os.version").split("\\D+"))
            .limit(2)
            .mapToInt(Integer::parseInt)
            .toArray();
    assumeTrue(Arrays.compare(kernel, new int[] {6, 18}) >= 0, "needs Linux 6.18, to prune nodes");
    device.ok(
        "JAVA_TOOL_OPTIONS=-Dcoffer.nodes=50 coffer mount --create vault mnt --password-file pw");
  }

  @Test
  void whatIsIdleIsForgottenAndWhatIsInUseStaysAsItWas() throws Exception {
    mountWithRoomForFewNodes();
    device.python(
        HELPERS
            + """
            os.makedirs('mnt/work/here'); os.mkdir('mnt/watched')
            for name in 'idle', 'open', 'named', 'removed', 'watched/file':
                put('mnt/' + name, name.encode())
                cache('mnt/' + name)
            opened, removed = os.open('mnt/open', os.O_RDWR), os.open('mnt/removed', os.O_RDONLY)
            named = os.open('mnt/named', os.O_PATH)
            os.unlink('mnt/removed')
            watches, MODIFY = libc.inotify_init1(os.O_NONBLOCK), 2
            for name in b'mnt/watched', b'mnt/watched/file':
                assert libc.inotify_add_watch(watches, name, MODIFY) > 0
            os.chdir('mnt/work/here')
            number = os.stat(top + '/idle').st_ino
            cache(top + '/idle')
            # The kernel may take any clean page back. A lock stops that, but no order of Coffer's.
            cache(top + '/open')
            page = mmap.mmap(opened, 0)
            assert libc.mlock(ctypes.byref(ctypes.c_char.from_buffer(page)), ctypes.c_size_t(1)) == 0

            crowd('first')
            assert not is_cached(top + '/idle'), 'the kernel has kept its node'
            assert get(top + '/idle') == b'idle' and os.stat(top + '/idle').st_ino == number
            assert is_cached(top + '/open')
            assert os.getcwd() == top + '/work/here'
            assert os.readlink(f'/proc/self/fd/{named}') == top + '/named'
            assert get(f'/proc/self/fd/{named}') == b'named'
            assert os.read(removed, 99) == b'removed'
            fails(errno.EAGAIN, os.read, watches, 999)
            with open(top + '/watched/file', 'ab', buffering=0) as file:
                file.write(b'!')
            assert len(os.read(watches, 999)) == 16 + 32, 'one event for each watch'

            os.rename(top + '/open', 'moved'); os.rename(top + '/work', top + '/first/0/work')
            crowd('second')
            os.write(opened, b'OP')
            assert os.readlink(f'/proc/self/fd/{opened}') == top + '/first/0/work/here/moved'
            assert get('moved') == b'OPen'
            """);
    device.remount();
    device.ok(
        "[[ $(<mnt/first/0/work/here/moved) == OPen ]]; (($(find mnt -type f | wc -l) == 604))");
  }

  @Test
  void whatIsMountedInsideStaysMounted() throws Exception {
    Device.assumeRoot("mount over a file and a folder");
    mountWithRoomForFewNodes();
    device.ok(
        """
        mkdir -p mnt/a/folder other; touch mnt/a/file; echo over >other/file
        mount --bind other mnt/a/folder; mount --bind other/file mnt/a/file
        """);
    device.python(HELPERS + "crowd('crowd')");
    device.ok("cmp mnt/a/file other/file; cmp mnt/a/folder/file other/file; umount mnt/a/*");
  }

  @ParameterizedTest(name = "pruned: {0}")
  @ValueSource(booleans = {true, false})
  void programsThatRaceWithItSeeNoErrorAndLockingEndsThem(boolean pruned) throws Exception {
    if (pruned) {
      mountWithRoomForFewNodes();
    } else {
      mountWithFewNodesInMemory();
    }
    device.python(
        HELPERS
            + """
            import concurrent.futures, random, shutil
            crowd('crowd')
            def walk():
                assert sum(len([get(f'{at}/{name}') for name in names])
                           for at, _, names in os.walk('mnt/crowd', onerror=lambda e: 1 / 0)) == 300
            def work(seed):
                rng, mine, model = random.Random(seed), f'mnt/{seed}', {}
                os.mkdir(mine)
                for step in range(300 * SCALE):
                    name = str(rng.randrange(100))
                    assert name not in model or get(f'{mine}/{name}') == model[name]
                    model[name] = rng.randbytes(9)
                    put(f'{mine}/new', model[name])
                    os.rename(f'{mine}/new', f'{mine}/{name}')
                    if step % 100 == 0:
                        walk()
                assert {name: get(f'{mine}/{name}') for name in os.listdir(mine)} == model
                shutil.rmtree(mine)
            with concurrent.futures.ThreadPoolExecutor(4) as pool:
                list(pool.map(work, range(4)))
            """);
    device.ok(
        """
        (while ls -lR mnt/crowd; do touch walked; done) >/dev/null 2>&1 &
        until [[ -e walked ]]; do sleep 0.1; done
        coffer unmount --force mnt; wait
        """);
  }
}
