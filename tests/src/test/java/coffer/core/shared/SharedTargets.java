package coffer.core.shared;

import static coffer.fuzz.Target.SLOW;

import coffer.audit.Auditor;
import coffer.core.content.Buffers;
import coffer.core.records.Pack;
import coffer.core.store.Storage;
import coffer.fs.Checker;
import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fs.SharedHistory;
import coffer.fs.SharedHistory.Moment;
import coffer.fuzz.Target;
import coffer.posix.Descriptor;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import coffer.vault.SafeFiles;
import coffer.vault.Specimen;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.cryptomator.cryptolib.api.FileHeader;

/** The vault's {@code history/}, as a device that has no past of its own meets it. */
public final class SharedTargets {
  private SharedTargets() {}

  public static List<Target> of(Specimen sealed) throws IOException {
    sealed.reset();
    return List.of(piece(sealed), pack(sealed));
  }

  /** Asks all that the records and the pieces answer. */
  public static void goBack(CryptoFileSystem fs) throws IOException {
    SharedHistory shared = SharedHistory.of(fs).orElseThrow();
    History history = new History(fs);
    shared.state();
    for (History.Version version : history.list("").versions()) {
      history.restore(new History.Wish("", null, version.until() - 1, "then"), () -> {});
    }
    for (SharedHistory.Snapshot snapshot : shared.snapshots(() -> {})) {
      shared.diff(new Moment(snapshot.name(), null), Moment.NOW, () -> {});
    }
    Checker.run(fs, false, _ -> {});
  }

  /** A piece's plain index, sealed behind the blocks of a real one. */
  private static Target piece(Specimen sealed) throws IOException {
    Path real = SafeFiles.list(sealed.vault.resolve("history")).getFirst();
    byte[] whole = Files.readAllBytes(real);
    int end = whole.length - Integer.BYTES;
    byte[] blocks = Arrays.copyOf(whole, end - ByteBuffer.wrap(whole).getInt(end));
    byte[] seed;
    try (Descriptor folder = Descriptor.openDirectory(real.getParent())) {
      Storage storage = new Storage(folder, sealed.format);
      seed = Piece.read(storage, folder.place().resolve(real.getFileName().toString())).toBytes();
    }
    BatchCryptor cryptor = sealed.format.cryptor();
    Target.Parser parser =
        input -> {
          Piece.parse(input);
          FileHeader header = cryptor.newHeader(FileKind.JOURNAL);
          ByteBuffer index =
              Buffers.stored().put(cryptor.fileHeaderCryptor().encryptHeader(header));
          cryptor.seal(header, 0, Buffers.plain().put(input).flip(), true, index);
          byte[] stored = new byte[index.putInt(index.position()).flip().limit()];
          index.get(stored);
          plant(sealed, Bytes.concat(blocks, stored), ".piece");
          Files.delete(real);
          try (CryptoFileSystem fs = sealed.open(false)) {
            goBack(fs);
          }
          return true;
        };
    return new Target("history-piece", 2 * SLOW, List.of(seed), parser);
  }

  /** In place of the journal's own segments. */
  private static Target pack(Specimen sealed) throws IOException {
    Path journal = sealed.vault.resolve("journal");
    byte[] seed = "COFFER\1\27".getBytes(StandardCharsets.US_ASCII);
    for (Path segment : SafeFiles.list(journal)) {
      seed =
          Bytes.concat(seed, Longs.toByteArray(Files.size(segment)), Files.readAllBytes(segment));
    }
    Target.Parser parser =
        input -> {
          Path pack = plant(sealed, input, ".pack");
          MoreFiles.deleteDirectoryContents(journal);
          try (CryptoFileSystem fs = sealed.open(false);
              Descriptor folder = Descriptor.openDirectory(pack.getParent())) {
            new Auditor(fs).trail(true, _ -> {});
            return !Pack.read(folder.place().resolve(pack.getFileName().toString())).isEmpty();
          }
        };
    return new Target("audit-pack", SLOW, List.of(seed), parser);
  }

  private static Path plant(Specimen sealed, byte[] bytes, String suffix) throws IOException {
    sealed.reset();
    MoreFiles.deleteDirectoryContents(sealed.local);
    return Files.write(
        sealed.vault.resolve("history/" + Hashing.sha256().hashBytes(bytes) + suffix), bytes);
  }
}
