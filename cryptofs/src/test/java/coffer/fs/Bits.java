package coffer.fs;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;

/** Damage, as a disk would do it. */
public final class Bits {
  private Bits() {}

  /** Doing it twice undoes it. */
  public static void flip(Path file, long offset) throws IOException {
    try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "rw")) {
      bytes.seek(offset);
      int old = bytes.read();
      bytes.seek(offset);
      bytes.write(old ^ 1);
    }
  }
}
