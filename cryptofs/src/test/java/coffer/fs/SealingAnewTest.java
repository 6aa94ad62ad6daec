package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.posix.Errno;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.BatchCryptor;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.Slot;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.cryptomator.cryptolib.api.FileHeader;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nothing is ever sealed under a header whose key has been retired. */
class SealingAnewTest {
  private static final byte[] OLD = Tree.random((2 << 20) + 5);
  private static final String LONG = "long".repeat(60);

  private static BatchCryptor real;

  private final Set<ByteBuffer> made = new HashSet<>();
  private final Set<ByteBuffer> retired = new HashSet<>();
  private boolean revoked;
  private ThrowingCallable beforeSealing = () -> {};

  @TempDir private Path folder;
  private Path vault;
  private Format format;
  private Tree tree;

  @BeforeAll
  static void makeKeys() throws Exception {
    Password password = new Password("secret");
    Slot.Enrolment device = Slot.found(Protection.SOFTWARE, password, "test").enrolment();
    real = device.slot().unlock(password, List.of(device.record()));
  }

  @BeforeEach
  void unlock() throws Exception {
    Object wrapper =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {BatchCryptor.class},
            (_, method, arguments) ->
                switch (method.getName()) {
                  case "destroy" -> null;
                  case "canWrite" -> !revoked;
                  case "isCurrent" -> !retired.contains(bytes(arguments[0]));
                  case "seal" -> {
                    assertThat(retired).doesNotContain(bytes(arguments[0]));
                    made.add(bytes(arguments[0]));
                    beforeSealing.call();
                    yield method.invoke(real, arguments);
                  }
                  default -> method.invoke(real, arguments);
                });
    format = new Format((BatchCryptor) wrapper, 140, true, false);
    vault = Files.createDirectory(folder.resolve("vault"));
    CryptoFileSystem.initialize(vault, format);
    tree = Tree.open(vault, format, _ -> {});
    new History(tree.fs()).setQuota(new History.Quota(false, 1, 1)); // It seals a log of its own.
  }

  @AfterEach
  void lock() throws IOException {
    tree.close();
  }

  @Test
  void everyKindOfChangeSealsAnewAndOpenHandlesGoOn() throws IOException {
    for (String name : List.of("f", LONG)) {
      tree.write(name, OLD);
      Node node = tree.find(name).node();
      node.setMode(0640);
      long number = node.attributes().inode();
      try (FileHandle reader = node.open(false, false);
          FileHandle writer = node.open(true, false)) {
        byte[] model = Arrays.copyOf(OLD, OLD.length + 100_000);
        retire();
        writer.write(OLD.length, ByteBuffer.allocateDirect(100_000));
        retire();
        writer.write(7, ByteBuffer.wrap(new byte[] {++model[7]}));
        retire();
        writer.allocate(model.length + 1);
        assertThat(Tree.read(reader)).isEqualTo(Arrays.copyOf(model, model.length + 1));
        retire();
        writer.truncate(40_000);
        assertThat(Tree.read(reader)).isEqualTo(Arrays.copyOf(model, 40_000));
        retire();
        writer.truncate(0);
        writer.write(0, ByteBuffer.wrap(OLD));
        assertThat(tree.find(name).attributes())
            .returns(number, Stat::inode)
            .returns(0640, Stat::permissions);
      }
      assertThat(tree.describe()).isEqualTo(Map.of(name, Tree.file(OLD)));
      tree.unlink(name);
    }
    assertThat(Snapshot.of(vault).files()).as("only the root's id is left").hasSize(1);
  }

  @Test
  void onlyAChangeSealsAnewAndItKeepsTheTimes() throws IOException {
    tree.write("f", OLD);
    Node node = tree.find("f").node();
    retire();
    Snapshot before = Snapshot.of(vault);
    try (FileHandle file = node.open(true, false)) {
      Tree.read(file);
      file.sync(false);
      assertThat(Snapshot.of(vault)).isEqualTo(before);
      node.setTimes(new Timestamp(1, 2), new Timestamp(3, 4));
      file.allocate(1); // A change that writes nothing of its own.
    }
    assertThat(node.attributes())
        .returns(new Timestamp(1, 2), Stat::accessed)
        .returns(new Timestamp(3, 4), Stat::modified);
    assertThat(Snapshot.of(vault)).isNotEqualTo(before);
  }

  @Test
  void anUnlinkedFileStaysUnlinked() throws IOException {
    try (FileHandle file = tree.create("f")) {
      file.write(0, ByteBuffer.wrap(OLD, 0, 10));
      tree.unlink("f");
      retire();
      file.write(10, ByteBuffer.wrap(OLD, 10, 10));
      assertThat(Tree.read(file)).isEqualTo(Arrays.copyOf(OLD, 20));
    }
    assertThat(Snapshot.of(vault).files()).hasSize(1);
  }

  @Test
  void aCrashOnTheWayLeavesTheOldFileAndADraftThatIsSweptUp() throws IOException {
    tree.write("f", OLD);
    retire();
    List<Snapshot> crashes = new ArrayList<>();
    beforeSealing = () -> crashes.add(Snapshot.of(vault));
    try (FileHandle file = tree.find("f").node().open(true, false)) {
      file.write(0, ByteBuffer.allocate(1));
    }

    assertThat(crashes).hasSizeGreaterThan(3);
    for (Snapshot crash : crashes) {
      Path after = Files.createDirectories(folder.resolve("after"));
      crash.restoreTo(after);
      List<DamageException> reported = new ArrayList<>();
      try (Tree next = Tree.open(after, format, reported::add)) {
        assertThat(next.describe()).isEqualTo(Map.of("f", Tree.file(OLD)));
      }
      assertThat(reported).isEmpty();
      assertThat(Snapshot.of(after).files()).hasSize(2);
    }
  }

  @Test
  void aVersionThatArrivesMeanwhileIsNotReplaced() throws IOException {
    tree.write("f", OLD);
    tree.write("theirs", Tree.random(3));
    Path stored = vault.resolve(tree.fs().locator().toStored("f"));
    Path theirs = vault.resolve(tree.fs().locator().toStored("theirs"));
    retire();
    beforeSealing = () -> theirs.toFile().renameTo(stored.toFile());
    try (FileHandle file = tree.find("f").node().open(true, false)) {
      file.truncate(50_000);
    }
    assertThat(tree.describe())
        .hasSize(2)
        .containsEntry("f", Tree.file(Tree.random(3)))
        .containsValue(Tree.file(Arrays.copyOf(OLD, 50_000)));
  }

  @Test
  void aRevokedDeviceChangesNothing() throws IOException {
    tree.write("f", OLD);
    Node node = tree.find("f").node();
    try (FileHandle file = node.open(true, false)) {
      revoked = true;
      for (ThrowingCallable change :
          List.<ThrowingCallable>of(
              () -> file.write(0, ByteBuffer.allocate(1)),
              () -> file.truncate(0),
              () -> node.open(true, false),
              () -> node.setMode(0),
              () -> tree.mkdir("d"),
              () -> tree.rename("f", "g"),
              () -> tree.unlink("f"))) {
        assertThatThrownBy(change).hasFieldOrPropertyWithValue("errno", Errno.EROFS);
      }
    }
    assertThat(tree.describe()).isEqualTo(Map.of("f", Tree.file(OLD)));
  }

  private void retire() {
    retired.addAll(made);
  }

  private static ByteBuffer bytes(Object header) {
    return real.fileHeaderCryptor().encryptHeader((FileHeader) header);
  }
}
