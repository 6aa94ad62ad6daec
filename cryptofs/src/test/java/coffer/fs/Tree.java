package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.posix.Owner;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.NameBytes;
import com.google.common.hash.Hashing;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A file system by paths, for tests. */
public record Tree(CryptoFileSystem fs) implements AutoCloseable {
  private static final Owner US = new Owner(Owner.processUser(), 0);

  /** Keeps the device's state beside the vault. */
  public static Tree open(Path vault, Format format, Consumer<DamageException> report)
      throws IOException {
    LocalState local = LocalState.toWrite(Files.createDirectories(Path.of(vault + ".local")));
    return new Tree(CryptoFileSystem.open(vault, format, local, false, report));
  }

  public static byte[] random(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  /** How {@link #describe} shows a file. */
  public static String file(byte[] bytes) {
    return "file " + bytes.length + " " + Hashing.sha256().hashBytes(bytes);
  }

  public Found find(String path) throws IOException {
    Found found = fs.namespace().lookup(parent(path), name(path));
    if (found == null) {
      throw new NoSuchFileException(path);
    }
    return found;
  }

  public FileHandle create(String path) throws IOException {
    return fs.namespace().createFile(parent(path), name(path), 0644, US).handle();
  }

  public void write(String path, byte[] bytes) throws IOException {
    try (FileHandle file = create(path)) {
      file.write(0, ByteBuffer.wrap(bytes));
    }
  }

  public void overwrite(String path, byte[] bytes) throws IOException {
    try (FileHandle file = find(path).node().open(true, true)) {
      file.write(0, ByteBuffer.wrap(bytes));
    }
  }

  public byte[] read(String path) throws IOException {
    try (FileHandle file = find(path).node().open(false, false)) {
      return read(file);
    }
  }

  public static byte[] read(FileHandle file) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    while (Channels.newChannel(all).write(file.read(all.size(), FileHandle.MAX_READ)) > 0) {}
    return all.toByteArray();
  }

  public void mkdir(String path) throws IOException {
    fs.namespace().createDirectory(parent(path), name(path), 0755, US);
  }

  public void link(String path, String target) throws IOException {
    fs.namespace().createLink(parent(path), name(path), target.getBytes(UTF_8), US);
  }

  public void hardLink(String existing, String path) throws IOException {
    fs.namespace().link(find(existing).node(), parent(path), name(path));
  }

  public void fifo(String path) throws IOException {
    fs.namespace().createSpecial(parent(path), name(path), Stat.FIFO | 0640, US);
  }

  public void exchange(String one, String other) throws IOException {
    fs.namespace().exchange(parent(one), name(one), parent(other), name(other));
  }

  public void chmod(String path, int mode) throws IOException {
    find(path).node().setMode(mode);
  }

  public void touch(String path, long seconds, long nanos) throws IOException {
    find(path).node().setTimes(Timestamp.KEEP, new Timestamp(seconds, nanos));
  }

  /** Sets the extended attribute that {@link #attributes} shows. */
  public void tag(String path, String value) throws IOException {
    Node node = find(path).node();
    node.setExtendedAttributes(node.extendedAttributes().with("user.tag", value.getBytes(UTF_8)));
  }

  /** Its mode, its tag and its time, such as "644 - 5.000000007". */
  public String attributes(String path) throws IOException {
    Found found = find(path);
    Stat stat = found.attributes();
    byte[] tag = found.node().extendedAttributes().get("user.tag");
    return "%o %s %d.%09d"
        .formatted(
            stat.permissions(),
            tag == null ? "-" : new String(tag, UTF_8),
            stat.modified().seconds(),
            stat.modified().nanos());
  }

  public void rename(String from, String to) throws IOException {
    fs.namespace().rename(parent(from), name(from), parent(to), name(to), true);
  }

  public void unlink(String path) throws IOException {
    fs.namespace().unlink(parent(path), name(path));
  }

  public void rmdir(String path) throws IOException {
    fs.namespace().removeDirectory(parent(path), name(path));
  }

  public void removeAll(String path) throws IOException {
    if (find(path).attributes().isDirectory()) {
      for (String name : list(path)) {
        removeAll(path + '/' + name);
      }
      rmdir(path);
    } else {
      unlink(path);
    }
  }

  public List<String> list(String path) throws IOException {
    Node directory = path.isEmpty() ? fs.root() : find(path).node();
    return fs.namespace().list(directory).stream().map(Name::plain).sorted().toList();
  }

  /** Every path, with what it holds. */
  public Map<String, String> describe() throws IOException {
    Map<String, String> all = new TreeMap<>();
    describe("", all);
    return all;
  }

  /** What one path holds. */
  public String describe(String path) throws IOException {
    Found found = find(path);
    Stat stat = found.attributes();
    if (stat.isRegular()) {
      byte[] bytes = read(path);
      return bytes.length == stat.size() ? file(bytes) : "wrong size " + stat.size();
    }
    return stat.isDirectory() ? "directory" : "link " + NameBytes.decode(found.node().readLink());
  }

  @Override
  public void close() throws IOException {
    fs.close();
  }

  private void describe(String directory, Map<String, String> all) throws IOException {
    for (String name : list(directory)) {
      String path = directory.isEmpty() ? name : directory + '/' + name;
      all.put(path, describe(path));
      if (all.get(path).equals("directory")) {
        describe(path, all);
      }
    }
  }

  private Node parent(String path) throws IOException {
    int slash = path.lastIndexOf('/');
    return slash < 0 ? fs.root() : find(path.substring(0, slash)).node();
  }

  private static String name(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
