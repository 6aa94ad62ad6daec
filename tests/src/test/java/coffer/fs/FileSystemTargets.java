package coffer.fs;

import static coffer.fuzz.Target.QUICK;
import static coffer.fuzz.Target.SLOW;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.crash.UndoTargets;
import coffer.core.history.HistoryTargets;
import coffer.core.store.BlockScan;
import coffer.core.store.Storage;
import coffer.fuzz.Target;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.sgx.FileKind;
import coffer.vault.SafeFiles;
import coffer.vault.Specimen;
import com.google.common.base.Splitter;
import com.google.common.io.BaseEncoding;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Names and files under {@code d/}, and the history and undo log on the device. */
public final class FileSystemTargets {
  private FileSystemTargets() {}

  public static List<Target> of(Specimen sealed, Specimen cryptomator) throws IOException {
    sealed.reset();
    List<Target> targets = new ArrayList<>();
    targets.add(contents("sealed-file", sealed));
    targets.add(contents("cryptomator-file", cryptomator));
    targets.add(storedNames(cryptomator));
    targets.add(plainNames(sealed));
    targets.add(HistoryTargets.events(sealed));
    targets.add(HistoryTargets.historyFiles(sealed));
    targets.add(UndoTargets.undo(sealed));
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
}
