package coffer.vault;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.fs.FileHandle;
import coffer.fs.Tree;
import coffer.sgx.Password;
import java.nio.ByteBuffer;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.cryptomator.cryptofs.DirectoryIdBackup;
import org.cryptomator.cryptolib.api.Cryptor;
import org.cryptomator.cryptolib.api.CryptorProvider;
import org.cryptomator.cryptolib.api.CryptorProvider.Scheme;
import org.cryptomator.cryptolib.api.FileHeader;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CryptomatorInteropTest {
  private static final int BLOCK = 32_768;
  private static final int[] SIZES = {
    0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK - 1, 2 * BLOCK, 2 * BLOCK + 1, 33 * BLOCK + 5
  };
  // 146 bytes make the longest name that format 8 stores unshortened.
  private static final List<String> NAMES =
      List.of(
          "a b",
          "Gr\u00fc\u00dfe \u65e5\u672c\u8a9e \ud83d\udd11",
          "n".repeat(145),
          "n".repeat(146),
          "\u00e9".repeat(127));

  @TempDir private Path scratch;
  private Oracle oracle;

  @BeforeEach
  void name() {
    oracle = new Oracle(scratch.resolve("vault"), "p\u00e4ssword");
  }

  @ParameterizedTest
  @CsvSource({"SIV_GCM, 220", "SIV_CTRMAC, 220", "SIV_GCM, 50"})
  void weReadWhatCryptomatorWrote(Scheme scheme, int threshold) throws Exception {
    oracle.create(scheme, threshold);
    try (FileSystem fs = oracle.open()) {
      for (var entry : sample().entrySet()) {
        Path path = fs.getPath("/" + entry.getKey());
        switch (entry.getValue()) {
          case byte[] bytes -> Files.write(path, bytes);
          case String target -> Files.createSymbolicLink(path, fs.getPath(target));
          default -> Files.createDirectory(path);
        }
      }
    }
    try (Tree tree = unlock()) {
      assertThat(tree.describe()).isEqualTo(expected());
    }
  }

  @ParameterizedTest
  @CsvSource({"SIV_GCM, 220", "SIV_CTRMAC, 220", "SIV_CTRMAC, 50"})
  void cryptomatorReadsWhatWeWrote(Scheme scheme, int threshold) throws Exception {
    oracle.create(scheme, threshold);
    writeSample();

    assertThat(oracle.describe()).isEqualTo(expected());
  }

  @Test
  void cryptomatorOpensAVaultThatWeCreated() throws Exception {
    Vault vault = CryptomatorVault.create(oracle.vault(), home(), new Password("first"), _ -> {});
    vault.changePassword(new Password("first"), new Password(oracle.password()));
    writeSample();
    List<Path> before = SafeFiles.list(oracle.vault());

    assertThat(oracle.describe()).isEqualTo(expected());
    assertThat(SafeFiles.list(oracle.vault())).as("no backups to add").hasSize(6).isEqualTo(before);
    try (Tree tree = unlock();
        Cryptor cryptor = cryptor(Scheme.SIV_GCM)) {
      Path folder = oracle.vault().resolve(tree.fs().locator().toStored("da b"));
      String id = new String(DirectoryIdBackup.read(cryptor, folder), UTF_8);
      assertThat(cryptor.fileNameCryptor().hashDirectoryId(id))
          .endsWith(folder.getFileName().toString());
    }
  }

  @ParameterizedTest
  @EnumSource
  void cryptomatorFollowsOurEditsAndRenames(Scheme scheme) throws Exception {
    oracle.create(scheme, 220);
    writeSample();
    Map<String, String> after;
    try (Tree tree = unlock()) {
      for (int size : SIZES) {
        try (FileHandle file = tree.find("size" + size).node().open(true, false)) {
          file.write(BLOCK - 2, ByteBuffer.wrap(Tree.random(4)));
          file.truncate(size % 2 == 0 ? BLOCK : 3 * BLOCK);
        }
      }
      for (String kind : List.of("d", "f", "l")) {
        tree.rename(kind + "a b", kind + "m".repeat(200));
        tree.rename(kind + "n".repeat(146), kind + "short");
      }
      tree.rename("lshort", "f" + "m".repeat(200));
      tree.rename("fshort", "l" + "n".repeat(145));
      tree.write("cafe\u0301", Tree.random(2));
      after = tree.describe();
    }

    assertThat(after).containsKeys("caf\u00e9", "dshort/inner").hasSize(expected().size() - 1);
    assertThat(oracle.describe()).isEqualTo(after);
  }

  @ParameterizedTest
  @EnumSource
  void aFinalEmptyChunkIsAcceptedAndThenWrittenOver(Scheme scheme) throws Exception {
    oracle.create(scheme, 220);
    try (Tree tree = unlock();
        Cryptor cryptor = cryptor(scheme)) {
      tree.write("f", Tree.random(BLOCK));
      Path stored = oracle.vault().resolve(tree.fs().locator().toStored("f"));
      FileHeader header =
          cryptor.fileHeaderCryptor().decryptHeader(ByteBuffer.wrap(Files.readAllBytes(stored)));
      try (var channel = Files.newByteChannel(stored, StandardOpenOption.APPEND)) {
        channel.write(cryptor.fileContentCryptor().encryptChunk(ByteBuffer.allocate(0), 1, header));
      }

      assertThat(tree.describe()).containsEntry("f", Tree.file(Tree.random(BLOCK)));
      try (FileHandle file = tree.find("f").node().open(true, false)) {
        file.write(BLOCK, ByteBuffer.allocate(1));
      }
    }
    assertThat(oracle.describe())
        .containsEntry("f", Tree.file(Arrays.copyOf(Tree.random(BLOCK), BLOCK + 1)));
  }

  /** Paths in an order that they can be made in, with bytes, a link's target, or neither. */
  private static Map<String, Object> sample() {
    Map<String, Object> sample = new TreeMap<>();
    for (int size : SIZES) {
      sample.put("size" + size, Tree.random(size));
    }
    for (String name : NAMES) {
      sample.put("d" + name, List.of());
      sample.put("d" + name + "/inner", Tree.random(name.length()));
      sample.put("f" + name, Tree.random(BLOCK + name.length()));
      sample.put("l" + name, "../d" + name + "/inner");
    }
    return sample;
  }

  private static Map<String, String> expected() {
    Map<String, String> expected = new TreeMap<>();
    sample()
        .forEach(
            (path, content) ->
                expected.put(
                    path,
                    switch (content) {
                      case byte[] bytes -> Tree.file(bytes);
                      case String target -> "link " + target;
                      default -> "directory";
                    }));
    return expected;
  }

  private void writeSample() throws Exception {
    try (Tree tree = unlock()) {
      for (var entry : sample().entrySet()) {
        switch (entry.getValue()) {
          case byte[] bytes -> tree.write(entry.getKey(), bytes);
          case String target -> tree.link(entry.getKey(), target);
          default -> tree.mkdir(entry.getKey());
        }
      }
    }
  }

  private Tree unlock() throws VaultException {
    Password decomposed = new Password("pa\u0308ssword");
    return new Tree(Vault.at(oracle.vault(), home()).unlock(decomposed, false, _ -> {}));
  }

  private Cryptor cryptor(Scheme scheme) {
    return CryptorProvider.forScheme(scheme).provide(oracle.key(), new SecureRandom());
  }

  private DeviceHome home() {
    return DeviceHome.under(scratch.resolve("home"));
  }
}
