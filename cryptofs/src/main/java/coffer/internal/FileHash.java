package coffer.internal;

import coffer.posix.Descriptor;
import coffer.posix.PosixException;
import coffer.sgx.internal.Sha256;
import java.nio.ByteBuffer;

/** The SHA-256 of a part of a file. */
public final class FileHash {
  private static final ThreadLocal<ByteBuffer> ROOM =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(64 << 10));

  private FileHash() {}

  /** In lower-case hex. */
  public static String of(Descriptor file, long start, long end) throws PosixException {
    ByteBuffer room = ROOM.get();
    try (Sha256 hash = new Sha256()) {
      for (long at = start; at < end; at += room.capacity()) {
        hash.add(file.readAt(at, (int) Math.min(room.capacity(), end - at), room));
      }
      return hash.result();
    }
  }
}
