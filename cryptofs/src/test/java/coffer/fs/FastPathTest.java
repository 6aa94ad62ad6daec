package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.sgx.BatchCryptor;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.Slot;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Counts calls into the enclave; how long they take is the benchmark's business. */
class FastPathTest {
  private static final int MIB = 1 << 20;

  private final List<String> calls = new ArrayList<>();
  @TempDir private Path vault;
  private Tree tree;

  @BeforeEach
  void unlock() throws Exception {
    Password password = new Password("secret");
    Slot.Enrolment device = Slot.found(Protection.SOFTWARE, password).enrolment();
    BatchCryptor real = device.slot().unlock(password, List.of(device.record()));
    Object counting =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {BatchCryptor.class},
            (_, method, arguments) -> {
              calls.add(method.getName());
              return method.invoke(real, arguments);
            });
    Format format = new Format((BatchCryptor) counting, 140, true, false);
    CryptoFileSystem.initialize(vault, format);
    tree = new Tree(CryptoFileSystem.open(vault, format, false, _ -> {}));
  }

  @AfterEach
  void lock() throws Exception {
    tree.close();
  }

  @Test
  void aReadOrAnAppendIsOneCallAtAnyAlignment() throws Exception {
    try (FileHandle file = tree.create("f")) {
      calls.clear();
      file.write(0, ByteBuffer.allocateDirect(MIB));
      file.write(MIB, ByteBuffer.allocateDirect(100));
      file.write(MIB + 100, ByteBuffer.allocateDirect(MIB));
      file.read(12_345, MIB);

      assertThat(calls).containsExactly("seal", "seal", "seal", "open");
    }
  }

  @Test
  void aDirectorysIdIsReadOnce() throws Exception {
    tree.mkdir("d");
    tree.find("d");
    calls.clear();
    tree.find("d");

    assertThat(calls).isEmpty();
  }

  @Test
  void aOneByteEditChangesOneBlockAndEmptyingChangesTheHeader() throws Exception {
    tree.write("f", Tree.random(4 * 32_768));
    Path stored = vault.resolve(tree.fs().locator().toStored("f"));
    byte[] before = Files.readAllBytes(stored);
    try (FileHandle file = tree.find("f").node().open(true, false)) {
      file.write(4 * 32_768 - 1, ByteBuffer.wrap(new byte[1]));
      byte[] after = Files.readAllBytes(stored);
      int start = 48 + 3 * 32_796;
      int end = start + 32_796;
      assertThat(Arrays.mismatch(before, after)).isBetween(start, start + 11);
      assertThat(Arrays.copyOfRange(after, end, after.length))
          .isEqualTo(Arrays.copyOfRange(before, end, before.length));

      file.truncate(0);
      assertThat(Files.readAllBytes(stored)).hasSize(76);
      assertThat(Arrays.mismatch(before, Files.readAllBytes(stored))).isBetween(24, 47);
    }
  }
}
