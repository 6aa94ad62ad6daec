package coffer.fs;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Tells, by inotify, whether anything has opened, read or changed some files. */
final class Tripwire implements AutoCloseable {
  static final int FIFO = 0010666;
  static final int DEVICE = 0020666;

  private static final long DEV_ZERO = 0x105;
  private static final int NON_BLOCKING = 04000;
  private static final int ALL_EVENTS = 0xfff;
  private static final int OPENED = 0x20;
  private static final MethodHandle INIT = function("inotify_init1", JAVA_INT);
  private static final MethodHandle WATCH =
      function("inotify_add_watch", JAVA_INT, ADDRESS, JAVA_INT);
  private static final MethodHandle READ = function("read", JAVA_INT, ADDRESS, JAVA_LONG);
  private static final MethodHandle CLOSE = function("close", JAVA_INT);
  private static final MethodHandle MKNOD = function("mknod", ADDRESS, JAVA_INT, JAVA_LONG);

  private final Arena arena = Arena.ofShared();
  private final int fd = call(INIT, NON_BLOCKING);

  void watchAll(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      all.toList().forEach(path -> watch(path, ALL_EVENTS));
    }
    var _ = isTripped(); // By the walk.
  }

  /** Returns false if this user may not make one. */
  boolean makeSpecial(Path path, int kind) {
    return call(MKNOD, text(path), kind, kind == DEVICE ? DEV_ZERO : 0L) == 0;
  }

  void watchOpening(Path special) {
    watch(special, OPENED);
  }

  /** Since the last call. */
  boolean isTripped() {
    MemorySegment event = arena.allocate(4096);
    boolean tripped = false;
    for (int size; (size = call(READ, fd, event, event.byteSize())) > 0; ) {
      for (int at = 0; at < size; at += 16 + event.get(JAVA_INT, at + 12)) {
        tripped |= (event.get(JAVA_INT, at + 4) & ALL_EVENTS) != 0;
      }
    }
    return tripped;
  }

  @Override
  public void close() {
    call(CLOSE, fd);
    arena.close();
  }

  private void watch(Path path, int events) {
    assertThat(call(WATCH, fd, text(path), events)).as("an inotify watch").isPositive();
  }

  private MemorySegment text(Path path) {
    return arena.allocateFrom(path.toString());
  }

  @SuppressWarnings("restricted")
  private static MethodHandle function(String name, MemoryLayout... arguments) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(
        linker.defaultLookup().findOrThrow(name), FunctionDescriptor.of(JAVA_INT, arguments));
  }

  private static int call(MethodHandle function, Object... arguments) {
    try {
      return (int) function.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }
}
