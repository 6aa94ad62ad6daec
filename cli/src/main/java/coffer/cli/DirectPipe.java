package coffer.cli;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;

/**
 * A program and its output as a channel. The JDK offers that only as a buffered stream, whose
 * copies of a password cannot be wiped.
 */
record DirectPipe(Process process, FileChannel output) implements AutoCloseable {
  static DirectPipe from(ProcessBuilder program) throws IOException {
    int[] ends;
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment room = arena.allocate(JAVA_INT, 2);
      call("pipe", ADDRESS, room);
      ends = room.toArray(JAVA_INT);
    }
    try {
      Process process = program.redirectOutput(reopened(ends[1])).start();
      return new DirectPipe(process, FileChannel.open(reopened(ends[0]).toPath()));
    } finally {
      call("close", JAVA_INT, ends[0]);
      call("close", JAVA_INT, ends[1]);
    }
  }

  @Override
  public void close() throws IOException {
    output.close();
  }

  private static File reopened(int descriptor) {
    return new File("/proc/self/fd/" + descriptor);
  }

  @SuppressWarnings("restricted")
  private static void call(String function, MemoryLayout type, Object argument) throws IOException {
    Linker linker = Linker.nativeLinker();
    MemorySegment address = linker.defaultLookup().findOrThrow(function);
    int result;
    try {
      result =
          (int)
              linker
                  .downcallHandle(address, FunctionDescriptor.of(JAVA_INT, type))
                  .invoke(argument);
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    }
    if (result != 0) {
      throw new IOException(function + " failed");
    }
  }
}
