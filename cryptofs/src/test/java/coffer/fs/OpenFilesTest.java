package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.core.view.CopyNames;
import coffer.posix.Errno;
import coffer.vault.Mode;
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
import org.junit.jupiter.api.io.TempDir;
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

  @TempDir private static Path folder;
  private static Peer here;
  private static Peer there;

  @Parameter Mode mode;
  private Tree tree;
  private Path stored;
  // The other device's version: one byte differs in the second block, under the same header.
  private byte[] theirs;
  private byte[] theirsStored;

  @BeforeParameterizedClassInvocation
  static void create(Mode mode) throws Exception {
    List<Peer> peers = Peer.group(folder.resolve(mode.name()), mode, 2);
    here = peers.get(0);
    there = peers.get(1);
  }

  @AfterParameterizedClassInvocation
  static void lock() throws IOException {
    here.close();
    there.close();
  }

  @BeforeEach
  void writeBothVersions() throws IOException {
    tree = here.tree();
    Peer.startAfresh(List.of(here, there));
    tree.mkdir("d");
    tree.write("d/f.txt", OLD);
    stored = here.stored("d/f.txt");
    here.sendTo(there);
    theirs = OLD.clone();
    theirs[BLOCK]++;
    try (FileHandle file = there.tree().find("d/f.txt").node().open(true, false)) {
      file.write(BLOCK, ByteBuffer.wrap(theirs, BLOCK, 1));
    }
    theirsStored = Files.readAllBytes(there.stored("d/f.txt"));
    here.reported().clear();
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
            case "versioned" -> Files.move(stored, here.vault().resolve(".old"), ATOMIC_MOVE);
            default -> {
              there.tree().removeAll("d");
              there.sendTo(here);
            }
          }
          if (!writesFirst) {
            file.write(OLD.length, ByteBuffer.wrap(MORE));
            assertThat(Tree.read(file)).isEqualTo(Bytes.concat(OLD, MORE));
          }
        }
        String copy = onlyCopyIn(how.equals("folder deleted") ? "" : "d");
        assertThat(copy).as(how).matches("(d/)?f \\(conflict \\w+\\)\\.txt");
        assertThat(tree.read(copy)).isEqualTo(Bytes.concat(OLD, MORE));
        assertThat(here.reported())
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
  void oldPagesMayBeThereUntilAnOpeningThatDropsThemHasEnded() throws IOException {
    tree.read("d/f.txt");
    rewriteInPlace();
    try (FileHandle internal = open(false)) {
      internal.markNotHandedOut();
    }
    try (FileHandle first = open(false);
        FileHandle second = open(false)) {
      assertThat(first.isUnchanged()).isFalse();
      assertThat(second.isUnchanged()).isFalse();
    }
    try (FileHandle third = open(false)) {
      assertThat(third.isUnchanged()).isTrue();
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
    assertThat(here.reported()).singleElement().asString().contains("zeros");
  }

  @Test
  void aSmallFileOutlivesARewriteInPlace() throws IOException {
    for (byte[] old : List.of(new byte[0], Tree.random(9))) {
      tree.overwrite("d/f.txt", old);
      here.sendTo(there);
      there.tree().overwrite("d/f.txt", new byte[old.length]);
      byte[] other = Files.readAllBytes(there.stored("d/f.txt"));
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
      Files.createLink(here.vault().resolve(".backup"), stored);
      file.write(OLD.length, ByteBuffer.wrap(MORE));
      tree.rename("d/f.txt", "g");
      assertThat(Tree.read(file)).isEqualTo(Bytes.concat(OLD, MORE));
    }
    assertThat(tree.describe())
        .isEqualTo(Map.of("d", "directory", "g", Tree.file(Bytes.concat(OLD, MORE))));
    assertThat(here.reported()).isEmpty();
  }

  @Test
  void whoeverKnowsAnOldSizeIsMadeToLookAgain() throws IOException {
    there.tree().overwrite("d/f.txt", MORE);
    Node node = tree.find("d/f.txt").node();
    Files.write(stored, Files.readAllBytes(there.stored("d/f.txt")));

    assertThatThrownBy(() -> node.open(false, false))
        .hasFieldOrPropertyWithValue("errno", Errno.ESTALE);
    assertThat(tree.read("d/f.txt")).isEqualTo(MORE);
  }

  @Test
  void anotherSizeUnderTheSameInodeNumberGetsAnotherNode() throws IOException {
    there.tree().overwrite("d/f.txt", MORE);
    Node node = tree.find("d/f.txt").node();
    Files.write(stored, Files.readAllBytes(there.stored("d/f.txt")));

    assertThat(node.attributes().size()).isEqualTo(MORE.length);
    assertThat(tree.find("d/f.txt").node()).isNotEqualTo(node);
    assertThatThrownBy(() -> node.open(false, false))
        .hasFieldOrPropertyWithValue("errno", Errno.ESTALE);
  }

  @Test
  void aReplacedNodeAnswersForTheNewFileOnlyUntilThatIsRenamed() throws IOException {
    there.tree().overwrite("d/f.txt", MORE);
    Node node = tree.find("d/f.txt").node();
    Path arriving = Files.copy(there.stored("d/f.txt"), here.vault().resolve("arriving"));
    Files.move(arriving, stored, ATOMIC_MOVE);
    assertThat(node.attributes().size()).isEqualTo(MORE.length);

    tree.rename("d/f.txt", "d/backup");
    tree.write("d/f.txt", OLD);
    assertThatThrownBy(node::attributes).hasFieldOrPropertyWithValue("errno", Errno.ESTALE);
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

  private String onlyCopyIn(String directory) throws IOException {
    List<String> copies = tree.list(directory).stream().filter(CopyNames::isDerived).toList();
    assertThat(copies).hasSize(1);
    return Path.of(directory, copies.getFirst()).toString();
  }
}
