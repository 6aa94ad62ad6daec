package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.core.content.Buffers;
import coffer.posix.Errno;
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
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the fast path does and keeps; how long it takes is the benchmark's business. */
class FastPathTest {
  private static final int MIB = 1 << 20;

  private final List<String> calls = new ArrayList<>();
  @TempDir private Path vault;
  private Tree tree;
  private boolean broken;

  @BeforeEach
  void unlock() throws Exception {
    Password password = new Password("secret");
    Slot.Enrolment device = Slot.found(Protection.SOFTWARE, password, "test").enrolment();
    BatchCryptor real = device.slot().unlock(password, List.of(device.record()));
    Object counting =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {BatchCryptor.class},
            (_, method, arguments) -> {
              if (!method
                  .getReturnType()
                  .equals(boolean.class)) { // Those are answered from memory.
                calls.add(method.getName());
              }
              if (broken && method.getName().equals("seal")) {
                throw new IllegalStateException("broken on purpose");
              }
              return method.invoke(real, arguments);
            });
    Format format = new Format((BatchCryptor) counting, 140, true, false);
    CryptoFileSystem.initialize(vault, format);
    tree = Tree.open(vault, format, _ -> {});
    new History(tree.fs()).setQuota(new History.Quota(false, 1, 1)); // It seals a log of its own.
  }

  @AfterEach
  void lock() throws Exception {
    tree.close();
  }

  @Test
  void threadsThatComeAndGoLeaveNoBuffersBehind() throws Exception {
    Set<ByteBuffer> buffers = Collections.newSetFromMap(new IdentityHashMap<>());
    for (int i = 0; i < 100; i++) {
      Thread.ofPlatform().start(() -> buffers.add(Buffers.plain())).join();
    }
    assertThat(buffers).hasSizeLessThan(50); // Earlier tests' threads have left some.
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
  void nobodySeesAFileWithoutAnAppendThatWasAcceptedEarly() throws Exception {
    try (FileHandle file = tree.create("f")) {
      Node node = tree.find("f").node();
      List<FutureTask<Long>> sizes =
          List.of(
              new FutureTask<>(() -> node.attributes().size()),
              new FutureTask<>(() -> tree.find("f").attributes().size()),
              new FutureTask<>(() -> (long) file.read(0, MIB).remaining()));
      calls.clear();
      file.write(
          0,
          ByteBuffer.allocateDirect(MIB),
          () -> {
            assertThat(calls).as("accepted before it is sealed").isEmpty();
            for (FutureTask<Long> size : sizes) {
              Thread asker = Thread.ofPlatform().start(size);
              while (asker.getState() == Thread.State.RUNNABLE) {
                Thread.onSpinWait(); // Until it has its answer, or waits for us.
              }
            }
          });

      for (FutureTask<Long> size : sizes) {
        assertThat(size.get()).isEqualTo(MIB);
      }
    }
  }

  @Test
  void anAppendLostAfterItWasAcceptedNeverBecomesZeros() throws Exception {
    try (FileHandle file = tree.create("f")) {
      file.write(0, ByteBuffer.wrap(Tree.random(10)));
      assertThatThrownBy(() -> file.write(10, ByteBuffer.allocateDirect(MIB), () -> broken = true))
          .hasMessage("broken on purpose");
      broken = false;

      assertThatThrownBy(() -> file.write(10 + MIB, ByteBuffer.allocateDirect(1)))
          .hasFieldOrPropertyWithValue("errno", Errno.EIO);
      assertThatThrownBy(() -> file.sync(true)).hasFieldOrPropertyWithValue("errno", Errno.EIO);
    }
    assertThat(tree.read("f")).isEqualTo(Tree.random(10));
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
