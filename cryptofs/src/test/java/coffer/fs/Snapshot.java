package coffer.fs;

import coffer.core.Parts;
import coffer.core.history.HistoryClock;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The files of a vault's folder, by path, as a sync client knows them. */
record Snapshot(Map<String, ByteBuffer> files) {
  static Snapshot of(Path vault) throws IOException {
    Map<String, ByteBuffer> files = new TreeMap<>();
    try (Stream<Path> all = Files.walk(vault)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        files.put(vault.relativize(file).toString(), ByteBuffer.wrap(Files.readAllBytes(file)));
      }
    }
    return new Snapshot(files);
  }

  /** With all changes recorded, and all that they replaced shared. */
  static Snapshot settled(CryptoFileSystem fs, Path vault) throws IOException {
    synchronized (new HistoryClock(fs).pause()) {
      fs.flush();
      Parts.recorder(fs).settle();
      return of(vault);
    }
  }

  /** Makes a folder hold these files and nothing else. */
  void restoreTo(Path vault) throws IOException {
    Snapshot now = of(vault);
    for (var file : files.entrySet()) {
      if (!file.getValue().equals(now.files.get(file.getKey()))) {
        deleteIfFolder(vault.resolve(file.getKey()));
      }
    }
    for (String path : now.files.keySet()) {
      if (!files.containsKey(path)) {
        Files.deleteIfExists(vault.resolve(path));
      }
    }
    for (var file : files.entrySet()) {
      if (!file.getValue().equals(now.files.get(file.getKey()))) {
        put(vault.resolve(file.getKey()), bytes(file.getValue()));
      }
    }
    prune(vault);
  }

  /** Replaces a file by renaming, as most clients do. */
  static void put(Path file, byte[] bytes) throws IOException {
    Files.createDirectories(file.getParent());
    Path temporary = Files.write(file.resolveSibling(".arriving"), bytes);
    Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
  }

  static byte[] bytes(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }

  /** Removes the empty folders below one. */
  static void prune(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      all.skip(1)
          .filter(Files::isDirectory)
          .sorted(Comparator.reverseOrder())
          .forEach(path -> path.toFile().delete());
    }
  }

  static void deleteIfFolder(Path path) throws IOException {
    if (Files.isDirectory(path)) {
      MoreFiles.deleteRecursively(path);
    }
  }
}
