package coffer.core.history;

import static coffer.fuzz.Target.SLOW;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.Parts;
import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fuzz.Target;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import coffer.vault.SafeFiles;
import coffer.vault.Specimen;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.cryptomator.cryptolib.api.FileHeader;

/** The history's files on the device. */
public final class HistoryTargets {
  private static final String FIRST = "0000000000000000";

  private HistoryTargets() {}

  /** The plain bytes of a frame of the history's log. */
  public static Target events(Specimen specimen) throws IOException {
    specimen.reset();
    ByteArrayDataOutput seed = ByteStreams.newDataOutput();
    try (CryptoFileSystem fs = specimen.open(true)) {
      try (LogFile file = Parts.recorder(fs).log.read(0)) {
        for (long number = 0, at = file.start; at < file.stat.size(); number++) {
          LogFile.Frame frame = file.read(number, at);
          for (Event event : frame.events()) {
            event.writeTo(seed);
          }
          at = frame.end();
        }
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
  public static Target historyFiles(Specimen specimen) throws IOException {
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
      Parts.recorder(fs).trimmer.trim(Parts.recorder(fs).log.now());
      return !versions.isEmpty();
    }
  }
}
