package coffer.benchmark;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** What is copied in, made once for all subjects: a file, a tree, and one large folder. */
record Sources(Sizes sizes, Path file, Tree tree, Tree folder) {
  record Tree(Path path, long files, long bytes) {}

  /** The tree at a larger size is so many copies of the normal one, so that the two compare. */
  static Sources make(Path into, Path model, Sizes normal, int factor) throws IOException {
    Sizes sizes = normal.times(factor);
    Files.createDirectory(into);
    writeRandom(into.resolve("file"), sizes.mebibytes());
    List<Path> originals = regularFiles(model);
    List<Path> copies = new ArrayList<>();
    long bytes = 0;
    for (int i = 0; i < sizes.files(); i++) {
      int index = i % normal.files();
      Path original = originals.get(index % originals.size());
      String part = i / normal.files() + "-" + index / originals.size();
      Path copy = into.resolve("tree").resolve(part).resolve(model.relativize(original));
      Files.createDirectories(copy.getParent());
      if (i < normal.files()) {
        copies.add(Files.copy(original, copy));
      } else {
        Files.createLink(copy, copies.get(index)); // rsync -a makes each a file of its own.
      }
      bytes += Files.size(copy);
    }
    Tree tree = new Tree(into.resolve("tree"), sizes.files(), bytes);
    List<Path> some = copies.subList(0, normal.filesInOneFolder());
    return new Sources(sizes, into.resolve("file"), tree, flatten(into, some, factor));
  }

  private static Tree flatten(Path into, List<Path> files, int factor) throws IOException {
    Path folder = Files.createDirectory(into.resolve("folder"));
    long bytes = 0;
    int count = files.size() * factor;
    for (int i = 0; i < count; i++) {
      Path file = files.get(i % files.size());
      bytes += Files.size(Files.createLink(folder.resolve(i + "-" + file.getFileName()), file));
    }
    return new Tree(folder, count, bytes);
  }

  /** No links, which not every subject can store. */
  private static List<Path> regularFiles(Path model) throws IOException {
    try (Stream<Path> paths = Files.walk(model)) {
      List<Path> files =
          paths.filter(p -> Files.isRegularFile(p, LinkOption.NOFOLLOW_LINKS)).sorted().toList();
      if (files.isEmpty()) {
        throw new IOException(model + " holds no files. Choose another --tree.");
      }
      return files;
    }
  }

  private static void writeRandom(Path file, int mebibytes) throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    byte[] mebibyte = new byte[1 << 20];
    try (OutputStream out = Files.newOutputStream(file)) {
      for (int i = 0; i < mebibytes; i++) {
        random.nextBytes(mebibyte);
        out.write(mebibyte);
      }
    }
  }
}
