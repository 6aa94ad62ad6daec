package coffer.posix;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Keeps what a process holds of passwords and keys from reaching the disk if it crashes. */
public final class CoreDumps {
  private CoreDumps() {}

  /** Also keeps the user's other programs from tracing this one, or reading its memory. */
  public static void forbid() {
    Syscalls.forbidDumps();
  }

  /**
   * Leaves all memory out of a dump. For a process whose {@code /proc} entry has to stay readable:
   * the desktop's portals refuse any other.
   */
  public static void leaveOutMemory() {
    try {
      Files.writeString(Path.of("/proc/self/coredump_filter"), "0");
    } catch (IOException _) {
      // This kernel writes no dumps.
    }
  }
}
