package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.posix.Errno;
import coffer.vault.Mode;
import com.google.common.io.MoreFiles;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What sync does to a file while a program has it open. */
@ParameterizedClass
@EnumSource(Mode.class)
class OpenFilesTest {
  private static final int BLOCK = 32_768;
  private static final byte[] OLD = Tree.random(3 * BLOCK + 100);
  private static final byte[] MORE = "more".getBytes(UTF_8);

  private static Scratch scratch;
  private static Snapshot empty;

  @Parameter Mode mode;
  private Tree tree;
  private Path stored;
  // The other device's version: one byte differs in the second block, under the same header.
  private byte[] theirs;
  private byte[] theirsStored;

  @BeforeParameterizedClassInvocation
  static void create(Mode mode) throws Exception {
    scratch = new Scratch(mode);
    empty = Snapshot.of(scratch.vault());
  }

  @AfterParameterizedClassInvocation
  static void remove() throws IOException {
    scratch.close();
  }

  @BeforeEach
  void writeBothVersions() throws IOException {
    tree = scratch.tree;
    empty.restoreTo(scratch.vault());
    tree.fs().rescan();
    tree.mkdir("d");
    tree.write("d/f.txt", OLD);
    stored = scratch.stored("d/f.txt");
    byte[] oldStored = Files.readAllBytes(stored);
    theirs = OLD.clone();
    theirs[BLOCK]++;
    try (FileHandle file = open(true)) {
      file.write(BLOCK, ByteBuffer.wrap(theirs, BLOCK, 1));
    }
    theirsStored = Files.readAllBytes(stored);
    Files.write(stored, oldStored);
    scratch.reported.clear();
  }

  @Test
  void aReplacedFileStaysWholeForItsReaderAndLeavesNoCopy() throws IOException {
    try (FileHandle file = open(true)) {
      Snapshot.put(stored, theirsStored);
      assertThat(tree.read("d/f.txt")).isEqualTo(theirs);
      assertThat(Tree.read(file)).isEqualTo(OLD);
    }
    assertThat(tree.list("d")).containsExactly("f.txt");
  }

  @Test
  void whatIsWrittenToAFileThatSyncTakesAwayBecomesACopy() throws IOException {
    for (boolean writesFirst : List.of(false, true)) {
      for (String how : List.of("replaced", "deleted", "versioned", "folder deleted")) {
        writeBothVersions();
        try (FileHandle file = open(true)) {
          if (writesFirst) {
            file.write(OLD.length, ByteBuffer.wrap(MORE));
          }
          switch (how) {
            case "replaced" -> Snapshot.put(stored, theirsStored);
            case "deleted" -> Files.delete(stored);
            case "versioned" -> Files.move(stored, scratch.vault().resolve(".old"), ATOMIC_MOVE);
            default -> MoreFiles.deleteRecursively(stored.getParent());
          }
          if (!writesFirst) {
            file.write(OLD.length, ByteBuffer.wrap(MORE));
            assertThat(Tree.read(file)).isEqualTo(Bytes.concat(OLD, MORE));
          }
        }
        String copy = onlyCopyIn(how.equals("folder deleted") ? "" : "d");
        assertThat(copy).as(how).matches("(d/)?f \\(conflict \\w+\\)\\.txt");
        assertThat(tree.read(copy)).isEqualTo(Bytes.concat(OLD, MORE));
        assertThat(scratch.reported)
            .extracting(DamageException::category)
            .containsExactly(DamageException.Category.CONFLICT);
        if (how.equals("replaced")) {
          assertThat(tree.read("d/f.txt")).isEqualTo(theirs);
        }
      }
    }
  }

  @Test
  void fsyncKeepsWritesThatSyncHasJustTakenAway() throws IOException {
    try (FileHandle file = open(true)) {
      file.write(OLD.length, ByteBuffer.wrap(MORE));
      Snapshot.put(stored, theirsStored);
      file.sync(true);
      assertThat(tree.read(onlyCopyIn("d"))).isEqualTo(Bytes.concat(OLD, MORE));
    }
    assertThat(tree.list("d")).hasSize(2);
  }

  @Test
  void aFileThatAClientRenamesToItsConflictCopyGoesOnAsThat() throws IOException {
    try (FileHandle file = open(true)) {
      Files.move(stored, Path.of(Client.SYNCTHING.copyOf(stored.toString())));
      Snapshot.put(stored, theirsStored);
      file.write(OLD.length, ByteBuffer.wrap(MORE));
    }
    assertThat(tree.read(onlyCopyIn("d"))).isEqualTo(Bytes.concat(OLD, MORE));
    assertThat(tree.read("d/f.txt")).isEqualTo(theirs);
  }

  @Test
  void aRewriteInPlaceIsNeverMixedWithWhatWasRead() throws IOException {
    try (FileHandle file = open(false)) {
      Node node = tree.find("d/f.txt").node();
      file.read(BLOCK, 10);
      rewriteInPlace();

      for (int at : new int[] {0, BLOCK, 2 * BLOCK}) {
        assertThatThrownBy(() -> file.read(at, 10))
            .hasFieldOrPropertyWithValue("errno", Errno.ESTALE);
      }
      assertThat(tree.find("d/f.txt").node()).isNotEqualTo(node);
      assertThat(tree.read("d/f.txt")).isEqualTo(theirs);
    }
  }

  @Test
  void pagesCachedFromAnEarlierOpeningCountAsRead() throws IOException {
    tree.read("d/f.txt");
    try (FileHandle file = open(false)) {
      assertThat(file.isUnchanged()).isTrue();
      rewriteInPlace();
      assertThatThrownBy(() -> file.read(0, 10)).hasFieldOrPropertyWithValue("errno", Errno.ESTALE);
    }
  }

  @Test
  void aWriteAfterARewriteInPlaceSparesTheirsAndKeepsWhatIsLeftOfOurs() throws IOException {
    try (FileHandle file = open(true)) {
      Tree.read(file);
      rewriteInPlace();
      file.write(OLD.length, ByteBuffer.wrap(MORE));
      assertThatThrownBy(() -> file.read(BLOCK, 1))
          .hasFieldOrPropertyWithValue("errno", Errno.ESTALE);
    }
    byte[] left = Bytes.concat(OLD, MORE);
    Arrays.fill(left, BLOCK, 2 * BLOCK, (byte) 0);
    assertThat(tree.read(onlyCopyIn("d"))).isEqualTo(left);
    assertThat(Files.readAllBytes(stored)).isEqualTo(theirsStored);
    assertThat(scratch.reported).singleElement().asString().contains("zeros");
  }

  @Test
  void aSmallFileOutlivesARewriteInPlace() throws IOException {
    for (byte[] old : List.of(new byte[0], Tree.random(9))) {
      tree.overwrite("d/f.txt", Tree.random(old.length));
      byte[] other = Files.readAllBytes(stored);
      tree.overwrite("d/f.txt", old);
      try (FileHandle file = open(true)) {
        Files.write(stored, other);
        file.write(old.length, ByteBuffer.wrap(MORE));
        assertThat(Tree.read(file)).isEqualTo(Bytes.concat(old, MORE));
      }
      assertThat(Files.readAllBytes(stored)).isEqualTo(other);
      assertThat(tree.read(onlyCopyIn("d"))).isEqualTo(Bytes.concat(old, MORE));
      tree.unlink(onlyCopyIn("d"));
    }
  }

  @Test
  void aClientThatOnlyTouchesAFileDisturbsNobody() throws IOException {
    try (FileHandle file = open(true)) {
      Tree.read(file);
      Files.setLastModifiedTime(stored, FileTime.fromMillis(1));
      Files.createLink(scratch.vault().resolve(".backup"), stored);
      file.write(OLD.length, ByteBuffer.wrap(MORE));
      tree.rename("d/f.txt", "g");
      assertThat(Tree.read(file)).isEqualTo(Bytes.concat(OLD, MORE));
    }
    assertThat(tree.describe())
        .isEqualTo(Map.of("d", "directory", "g", Tree.file(Bytes.concat(OLD, MORE))));
    assertThat(scratch.reported).isEmpty();
  }

  @Test
  void whoeverKnowsAnOldSizeIsMadeToLookAgain() throws IOException {
    tree.write("short", MORE);
    Node node = tree.find("d/f.txt").node();
    Files.write(stored, Files.readAllBytes(scratch.stored("short")));

    assertThatThrownBy(() -> node.open(false, false))
        .hasFieldOrPropertyWithValue("errno", Errno.ESTALE);
    assertThat(tree.read("d/f.txt")).isEqualTo(MORE);
  }

  /** With the same inode, size and modification time. */
  private void rewriteInPlace() throws IOException {
    FileTime modified = Files.getLastModifiedTime(stored);
    Object changed = Files.getAttribute(stored, "unix:ctime");
    do { // Until the clock has ticked, on kernels where it is coarse.
      Files.write(stored, theirsStored, StandardOpenOption.WRITE);
      Files.setLastModifiedTime(stored, modified);
    } while (Files.getAttribute(stored, "unix:ctime").equals(changed));
  }

  private FileHandle open(boolean write) throws IOException {
    return tree.find("d/f.txt").node().open(write, false);
  }

  private String onlyCopyIn(String folder) throws IOException {
    List<String> copies = tree.list(folder).stream().filter(CopyNames::isDerived).toList();
    assertThat(copies).hasSize(1);
    return Path.of(folder, copies.getFirst()).toString();
  }
}
