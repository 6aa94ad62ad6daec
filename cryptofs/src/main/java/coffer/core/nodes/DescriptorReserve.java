package coffer.core.nodes;

import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keeps programs' open files from taking this process's last descriptors. The roster, the journal,
 * the history and a status each need a few, or files that are already open could not be written.
 */
final class DescriptorReserve {
  private static final int RESERVED = 24;
  private static final long LIMIT = readLimit();

  private DescriptorReserve() {}

  /** For one that stays open. A new descriptor has the lowest free number, which tells enough. */
  static void requireOutside(Descriptor opened) throws PosixException {
    if (opened.place().fd() >= LIMIT - RESERVED) {
      opened.close();
      throw new PosixException(Errno.EMFILE);
    }
  }

  private static long readLimit() {
    try {
      Matcher soft =
          Pattern.compile("Max open files +(\\d+)")
              .matcher(Files.readString(Path.of("/proc/self/limits")));
      return soft.find() ? Long.parseLong(soft.group(1)) : Long.MAX_VALUE;
    } catch (IOException _) {
      return Long.MAX_VALUE;
    }
  }
}
