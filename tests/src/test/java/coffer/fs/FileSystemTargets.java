package coffer.fs;

import static coffer.fuzz.Target.QUICK;
import static coffer.fuzz.Target.SLOW;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fuzz.Target;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import coffer.vault.SafeFiles;
import coffer.vault.Specimen;
import com.google.common.base.Splitter;
import com.google.common.io.BaseEncoding;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.cryptomator.cryptolib.api.FileHeader;

/** Names and files under {@code d/}, and the history and undo log on the device. */
public final class FileSystemTargets {
  private static final String FIRST = "0000000000000000";
  private static final int UNDO_RECORD = 3 + Long.BYTES;

  private FileSystemTargets() {}

  public static List<Target> of(Specimen sealed, Specimen cryptomator) throws IOException {
    sealed.reset();
    List<Target> targets = new ArrayList<>();
    targets.add(contents("sealed-file", sealed));
    targets.add(contents("cryptomator-file", cryptomator));
    targets.add(storedNames(cryptomator));
    targets.add(plainNames(sealed));
    targets.add(events(sealed));
    targets.add(historyFiles(sealed));
    targets.add(undo(sealed));
    return targets;
  }

  /** Accepted once the blocks are tried. What opens is the file as it was written. */
  private static Target contents(String name, Specimen specimen) throws IOException {
    Path folder = Files.createDirectory(specimen.local.resolveSibling("file"));
    byte[] seed = Files.readAllBytes(specimen.stored("file"));
    Storage storage = new Storage(Descriptor.openDirectory(folder), specimen.format);
    Place place = storage.vault.place().resolve("file");
    Target.Parser parser =
        input -> {
          Files.write(folder.resolve("file"), input);
          BlockScan.whole(storage, place, FileKind.CONTENTS, (_, _) -> {});
          try {
            byte[] plain = storage.readSealed(place, FileKind.CONTENTS, 100);
            // Format 8 cannot show a cut.
            assert Arrays.equals(plain, "file".getBytes(UTF_8))
                || (plain.length == 0 && !specimen.format.sealsDirectoryIds());
            return true;
          } catch (DamageException e) {
            return e.getMessage().contains("a block is damaged");
          }
        };
    return new Target(name, QUICK, List.of(seed), parser);
  }

  /** A path in the top folder, a line break, and what the file there holds. */
  private static Target storedNames(Specimen specimen) throws IOException {
    Path top = specimen.stored("");
    List<byte[]> seeds = new ArrayList<>();
    for (Path entry : SafeFiles.list(top)) {
      for (Path file : Files.isDirectory(entry) ? SafeFiles.list(entry) : List.of(entry)) {
        String copy = top.relativize(file).toString().replaceFirst("\\.c9", " (1).c9") + "\n";
        seeds.add(Bytes.concat(copy.getBytes(UTF_8), Files.readAllBytes(file)));
      }
    }
    Target.Parser parser =
        input -> {
          int end = Math.max(0, Bytes.indexOf(input, (byte) '\n'));
          List<String> parts = Splitter.on('/').splitToList(new String(input, 0, end, UTF_8));
          if (parts.stream().anyMatch(part -> part.matches("(?s)\\.{0,2}|.*\0.*"))) {
            return false;
          }
          specimen.reset();
          Path file = top.resolve(String.join("/", parts));
          Files.createDirectories(file.getParent());
          Files.write(file, Arrays.copyOfRange(input, end + 1, input.length));
          return showsAnotherName(specimen);
        };
    return new Target("stored-names", 2 * SLOW, seeds, parser);
  }

  /** Any bytes as a name that authenticates, as another app or a member could store them. */
  private static Target plainNames(Specimen specimen) throws IOException {
    Path file = specimen.stored("file");
    Target.Parser parser =
        input -> {
          specimen.reset();
          String name =
              specimen
                  .format
                  .cryptor()
                  .fileNameCryptor()
                  .encryptFilename(BaseEncoding.base64Url(), new String(input, UTF_8), new byte[0]);
          Files.copy(file, file.resolveSibling(name + ".c9r"));
          Files.copy(file, file.resolveSibling(name + " (1).c9r"));
          return showsAnotherName(specimen);
        };
    return new Target(
        "plain-names", SLOW, List.of("e\u0301 (conflict 0123abcd).txt".getBytes(UTF_8)), parser);
  }

  private static boolean showsAnotherName(Specimen specimen) throws IOException {
    try (CryptoFileSystem fs = specimen.open(true)) {
      Checker.run(fs, false, _ -> {});
      Specimen.readAll(fs, fs.root());
      return fs.namespace().list(fs.root()).size() > 3;
    }
  }

  /** The plain bytes of a frame of the history's log. */
  private static Target events(Specimen specimen) throws IOException {
    specimen.reset();
    ByteArrayDataOutput seed = ByteStreams.newDataOutput();
    try (CryptoFileSystem fs = specimen.open(true)) {
      for (Event event : new Timeline(Parts.recorder(fs).log).events) {
        event.writeTo(seed);
      }
    }
    Path log = specimen.local.resolve("history/log").resolve(FIRST);
    byte[] preamble = Arrays.copyOf(Files.readAllBytes(log), 8);
    BatchCryptor cryptor = specimen.format.cryptor();
    Target.Parser parser =
        input -> {
          specimen.reset();
          FileHeader header = cryptor.newHeader(FileKind.CONTENTS);
          ByteBuffer frame = Buffers.stored();
          cryptor.seal(header, 0, Buffers.plain().put(input).flip(), true, frame);
          ByteBuffer out = ByteBuffer.allocate(frame.flip().limit() + 100).put(preamble);
          out.put(cryptor.fileHeaderCryptor().encryptHeader(header));
          out.putLong(frame.limit()).put(frame);
          Files.write(log, Arrays.copyOf(out.array(), out.position()));
          return restore(specimen);
        };
    return new Target("history-events", SLOW, List.of(seed.toByteArray()), parser);
  }

  /** A byte that picks one of the history's files, and what that holds. */
  private static Target historyFiles(Specimen specimen) throws IOException {
    specimen.reset();
    Path history = specimen.local.resolve("history");
    Path version = SafeFiles.list(history.resolve("versions")).getFirst();
    List<Path> files =
        List.of(history.resolve("log/" + FIRST), version, history.resolve("settings"));
    byte[] delta = ByteBuffer.allocate(48 + 12 + 40).putInt(48 + 8, 40).array();
    List<byte[]> seeds =
        List.of(
            Bytes.concat(new byte[] {0}, Files.readAllBytes(files.getFirst())),
            Bytes.concat(new byte[] {1}, delta),
            "\2coffer history 1\non 30 1000000 0\n".getBytes(UTF_8));
    Target.Parser parser =
        input -> {
          if (input.length == 0) {
            return false;
          }
          specimen.reset();
          Path file = files.get(Byte.toUnsignedInt(input[0]) % files.size());
          Files.write(file, Arrays.copyOfRange(input, 1, input.length));
          try (Descriptor folder = Descriptor.openDirectory(version.getParent())) {
            Place place = folder.place().resolve(version.getFileName().toString());
            Delta.index(new Geometry(specimen.format.cryptor()), place);
          }
          return restore(specimen);
        };
    return new Target("history-files", SLOW, seeds, parser);
  }

  private static boolean restore(Specimen specimen) throws IOException {
    try (CryptoFileSystem fs = specimen.open(false)) {
      History history = new History(fs);
      List<History.Version> versions = history.list("").versions();
      for (History.Version version : versions) {
        history.restore(new History.Wish("", null, version.until() - 1, "then"), () -> {});
      }
      history.restore(new History.Wish("", null, null, null), () -> {});
      Parts.recorder(fs).trimmer.trim();
      return !versions.isEmpty();
    }
  }

  /**
   * Records about one real file, each a type, the sizes of its header and bytes, an index, and then
   * those. They are logged with checksums that hold, and settled by the next mount.
   */
  private static Target undo(Specimen specimen) throws IOException {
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
