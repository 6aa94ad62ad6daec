package coffer.vault;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.CryptoFileSystem;
import coffer.fs.FileHandle;
import coffer.fs.Format;
import coffer.fs.Found;
import coffer.fs.LocalState;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.posix.Owner;
import coffer.sgx.BatchCryptor;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.cryptomator.cryptolib.api.CryptorProvider;
import org.cryptomator.cryptolib.api.Masterkey;

/** A small vault with a past, whose keys outlast locking and whose files can be put back. */
public final class Specimen {
  public static final String LONG_NAME = "long ".repeat(40);

  public final Path vault;
  public final Path local;
  public final DeviceHome home;
  public final Format format;

  /** A folder maps to null. */
  private final Map<Path, byte[]> files = new TreeMap<>();

  private Specimen(Path folder, Format real) throws IOException {
    vault = folder.resolve("vault");
    local = Files.createDirectories(folder.resolve("local"));
    home = DeviceHome.under(folder.resolve("home"));
    format = lasting(real);
    try (CryptoFileSystem fs = open(false)) {
      fill(fs);
    }
    for (Path path : changing()) {
      files.put(path, Files.isDirectory(path) ? null : Files.readAllBytes(path));
    }
  }

  public static Specimen sealed(Path folder) throws Exception {
    Password password = new Password("secret");
    DeviceHome home = DeviceHome.under(folder.resolve("home"));
    SealedVault vault =
        SealedVault.create(folder.resolve("vault"), home, Protection.SOFTWARE, password, _ -> {});
    return new Specimen(folder, vault.format(password, false, _ -> {}));
  }

  /** Only its {@code d/}. */
  public static Specimen cryptomator(Path folder) throws Exception {
    var cryptor =
        CryptorProvider.forScheme(CryptorProvider.Scheme.SIV_GCM)
            .provide(new Masterkey(new byte[64]), new SecureRandom());
    Format format = new Format(new ChunkCryptor(cryptor), 220, false, true);
    CryptoFileSystem.initialize(Files.createDirectories(folder.resolve("vault")), format);
    return new Specimen(folder, format);
  }

  public CryptoFileSystem open(boolean readOnly) throws IOException {
    LocalState state = readOnly ? LocalState.toRead(local) : LocalState.toWrite(local);
    return CryptoFileSystem.open(vault, format, state, readOnly, _ -> {});
  }

  public Path stored(String plain) throws IOException {
    try (CryptoFileSystem fs = open(true)) {
      return vault.resolve(fs.locator().toStored(plain));
    }
  }

  public void reset() throws IOException {
    for (Path path : changing().reversed()) {
      if (!files.containsKey(path) || (files.get(path) == null) != Files.isDirectory(path)) {
        Files.delete(path);
      }
    }
    for (var file : files.entrySet()) {
      if (file.getValue() == null) {
        Files.createDirectories(file.getKey());
      } else {
        Files.deleteIfExists(file.getKey()); // The history may have linked it.
        Files.write(file.getKey(), file.getValue());
      }
    }
  }

  /** Lists and reads all that it can. */
  public static void readAll(CryptoFileSystem fs, Node directory) throws IOException {
    for (Name name : fs.namespace().list(directory)) {
      try {
        Found found = fs.namespace().lookup(directory, name);
        if (found == null) {
          continue;
        }
        if (found.attributes().isDirectory()) {
          readAll(fs, found.node());
        } else if (found.attributes().isRegular()) {
          try (FileHandle file = found.node().open(false, false)) {
            file.read(0, FileHandle.MAX_READ);
          }
        } else {
          found.node().readLink();
        }
      } catch (IOException _) {
        // That entry alone.
      }
    }
  }

  private List<Path> changing() throws IOException {
    try (Stream<Path> stored = Files.walk(vault);
        Stream<Path> state = Files.walk(local)) {
      return Stream.concat(stored, state).toList();
    }
  }

  private static void fill(CryptoFileSystem fs) throws IOException {
    Namespace names = fs.namespace();
    Owner us = new Owner(Owner.processUser(), 0);
    Node folder = names.createDirectory(fs.root(), "folder", 0755, us).node();
    for (String name : List.of("file", "old", "moved", LONG_NAME)) {
      try (FileHandle file = names.createFile(fs.root(), name, 0644, us).handle()) {
        file.write(0, ByteBuffer.wrap(name.getBytes(UTF_8)));
      }
    }
    names.createLink(folder, "link", "../file".getBytes(UTF_8), us);
    names.createDirectory(folder, "gone", 0755, us);
    names.removeDirectory(folder, "gone");
    fs.flush(); // Only a version that was recorded gets into a piece.
    names.unlink(fs.root(), "old");
    names.rename(fs.root(), "moved", folder, "moved", false);
  }

  private static Format lasting(Format real) {
    Object cryptor =
        Proxy.newProxyInstance(
            Specimen.class.getClassLoader(),
            new Class<?>[] {BatchCryptor.class},
            (_, method, arguments) -> {
              try {
                return method.getName().equals("destroy")
                    ? null
                    : method.invoke(real.cryptor(), arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
    return new Format(
        (BatchCryptor) cryptor,
        real.shorteningThreshold(),
        real.sealsDirectoryIds(),
        real.composesNames(),
        real.notary());
  }
}
