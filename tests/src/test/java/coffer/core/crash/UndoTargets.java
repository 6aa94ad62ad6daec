package coffer.core.crash;

import static coffer.fuzz.Target.SLOW;

import coffer.core.content.Buffers;
import coffer.fuzz.Target;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.vault.Specimen;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** The undo log on the device. */
public final class UndoTargets {
  private static final String FIRST = "0000000000000000";
  private static final int UNDO_RECORD = 3 + Long.BYTES;

  private UndoTargets() {}

  /**
   * Records about one real file, each a type, the sizes of its header and bytes, an index, and then
   * those. They are logged with checksums that hold, and settled by the next mount.
   */
  public static Target undo(Specimen specimen) throws IOException {
    specimen.reset();
    Path file = specimen.stored("file");
    byte[] stored = Files.readAllBytes(file);
    ByteBuffer seed = ByteBuffer.allocate(1024);
    for (int type : new int[] {4, 2, 3, 0, 1}) {
      seed.put((byte) type)
          .put((byte) 48)
          .put((byte) (type == 1 ? stored.length - 48 : 48))
          .putLong(0);
      seed.put(stored, 0, 48).put(stored, type == 1 ? 48 : 0, type == 1 ? stored.length - 48 : 48);
    }
    // An emptying whose new header is too short, and whose old one differs only past that.
    seed.put((byte) 2).put((byte) 48).put((byte) 8).putLong(0);
    seed.put(stored, 0, 47).put((byte) ~stored[47]).put(stored, 0, 8);
    Target.Parser parser =
        input -> {
          specimen.reset();
          Files.write(file, Arrays.copyOf(stored, stored.length - 3));
          log(specimen, (long) Files.getAttribute(file, "unix:ino"), ByteBuffer.wrap(input));
          specimen.open(false).close();
          return Files.size(file) == stored.length;
        };
    return new Target(
        "undo-log", SLOW, List.of(Arrays.copyOf(seed.array(), seed.position())), parser);
  }

  /** What is left of the input follows the records as it is. */
  private static void log(Specimen specimen, long inode, ByteBuffer in) throws IOException {
    long now = System.currentTimeMillis();
    try (Descriptor folder = Descriptor.openDirectory(specimen.local.resolve("undo"));
        UndoSegment segment =
            UndoSegment.create(folder.place().resolve(FIRST), now - 5000, now + 5000);
        Descriptor raw = segment.place.open(Place.Access.READ_WRITE)) {
      while (in.remaining() >= UNDO_RECORD) {
        UndoSegment.Type[] types = UndoSegment.Type.values();
        UndoSegment.Type type = types[Byte.toUnsignedInt(in.get()) % types.length];
        int headerSize = Byte.toUnsignedInt(in.get());
        int size = Byte.toUnsignedInt(in.get());
        long index = in.getLong();
        if (headerSize + size > in.remaining()) {
          break;
        }
        int at = in.position();
        segment.append(
            type, inode, in.slice(at, headerSize), index, in.slice(at + headerSize, size));
        in.position(at + headerSize + size);
      }
      raw.write(Buffers.stored().put(in).flip(), segment.size());
    }
  }
}
