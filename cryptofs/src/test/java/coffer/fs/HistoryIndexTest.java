package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.core.history.HistoryClock;
import coffer.fs.History.Listing;
import coffer.index.Index;
import coffer.vault.Mode;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The history's index is only derived from its logs: nothing that befalls it changes an answer. */
class HistoryIndexTest extends HistoryFixture {
  private static final int PAGE = 4096;

  private List<byte[]> versions;
  private Map<String, String> then;
  private long before;
  private Listing listing;

  @ParameterizedTest
  @EnumSource(Mode.class)
  void aDeletedIndexIsBuiltAgainByUnlocking(Mode mode) throws IOException {
    work(mode, 20);
    tree.close();
    Files.delete(index());

    open();
    relock();

    assertThat(index()).isNotEmptyFile();
    assertAllComesBack();
  }

  @Test
  void noChangedBitChangesAnAnswer() throws IOException {
    work(Mode.CRYPTOMATOR, 20);
    tree.close();
    byte[] sound = Files.readAllBytes(index());
    Random random = new Random(0);
    int rebuilt = 0;
    for (int round = 0; round < (Boolean.getBoolean("coffer.long") ? 2000 : 40); round++) {
      byte[] damaged = sound.clone();
      int at = random.nextInt(sound.length);
      while (sound[at] == 0) { // Most of those are not in use.
        at = random.nextInt(sound.length);
      }
      damaged[at] ^= (byte) (1 << random.nextInt(Byte.SIZE));
      Files.write(index(), damaged);
      open();
      assertThat(history.list("/")).as("byte " + at).isEqualTo(listing);
      tree.close();
      rebuilt += Arrays.equals(Files.readAllBytes(index()), damaged) ? 0 : 1;
    }
    assertThat(rebuilt).isPositive();
    open();
    assertAllComesBack();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 50, PAGE, PAGE + 50})
  void aTruncatedIndexIsBuiltAgain(int size) throws IOException {
    work(Mode.SEALED, 20);
    tree.close();
    Files.write(index(), Arrays.copyOf(Files.readAllBytes(index()), size));

    open();

    assertAllComesBack();
  }

  @Test
  void damageThatIsFoundInUseIsMendedThere() throws IOException {
    work(Mode.SEALED, 300);
    relock();
    history.usage(); // It is open now, and most of its pages have not been read.
    String junk = "damaged!".repeat(PAGE / 8);
    try (FileChannel file = FileChannel.open(index(), StandardOpenOption.WRITE)) {
      for (long at = PAGE; at < file.size(); at += PAGE) {
        file.write(ByteBuffer.wrap(junk.getBytes(StandardCharsets.US_ASCII)), at);
      }
    }

    assertAllComesBack();
    relock();
    assertThat(text(index())).doesNotContain("damaged!");
  }

  @Test
  void anIndexThatCannotBeWrittenKeepsNothingFromWorking() throws IOException {
    work(Mode.SEALED, 20);
    tree.close();
    Files.delete(index());
    Files.createDirectories(index().resolve("in the way"));

    open();

    assertAllComesBack();
    relock();
    assertThat(history.list("f").versions()).hasSizeGreaterThanOrEqualTo(versions.size());
  }

  @ParameterizedTest
  @EnumSource(Mode.class)
  void aCrashBetweenTheLogAndTheIndexLosesNothing(Mode mode) throws IOException {
    work(mode, 20);
    Map<Path, byte[]> behind = indexFiles(); // In the middle of a log, and never closed.
    assertThat(behind).hasSizeGreaterThan(1);
    poke(tree, "f", 3 * BLOCK);
    relock();
    tree.unlink("f");
    relock();
    listing = history.list("/");
    tree.close();
    for (var file : behind.entrySet()) {
      Files.write(file.getKey(), file.getValue());
    }

    open();

    assertAllComesBack();
  }

  @Test
  void aPowerCutThatLeavesTheIndexAheadOfTheLogIsAGap() throws IOException {
    journal = false; // Its records would fill the gap.
    work(Mode.SEALED, 20);
    Path log = files(state.resolve("history/log")).getLast();
    long size = Files.size(log);
    tree.write("late", Tree.random(1));
    tree.unlink("late");
    tree.close();
    Files.write(log, Arrays.copyOf(Files.readAllBytes(log), (int) size + 20));

    open();

    assertThat(history.list("/").versions()).isEqualTo(listing.versions());
    assertThat(restore("/", null, before, null).incomplete()).isTrue();
    assertThat(tree.describe()).isEqualTo(then);
  }

  /** As after a purge by a release that knows of no index. */
  @Test
  void theIndexOfOtherLogsIsNotBelieved() throws IOException {
    start(Mode.SEALED, false);
    tree.write("other", Tree.random(1));
    tree.unlink("other");
    relock();
    byte[] other = Files.readAllBytes(index());
    history.purge("/");
    work(20);
    tree.close();
    Files.write(index(), other);

    open();

    assertAllComesBack();
  }

  @Test
  void aReaderWritesNoIndexAndKeepsUpWithAWriter() throws IOException {
    journal = false; // These keys have one, which two file systems cannot share.
    work(Mode.SEALED, 20);
    try (CryptoFileSystem reader = reader()) {
      assertThat(new History(reader).list("/")).isEqualTo(listing);
      tree.unlink("f");
      assertThat(new History(reader).list("f").versions()).hasSize(versions.size());
    }
    listing = history.list("/");
    tree.close();
    Files.delete(index());

    try (CryptoFileSystem reader = reader()) {
      assertThat(new History(reader).list("/").versions()).isEqualTo(listing.versions());
    }
    assertThat(indexFiles()).isEmpty();
    open();
  }

  /** Reading the log of the other files would find it damaged, and so a gap. */
  @ParameterizedTest
  @EnumSource(Mode.class)
  void oneFileNeedsNoEventOfTheOthers(Mode mode) throws IOException {
    work(mode, 20);
    relock();
    tree.write("unrelated", Tree.random(1));
    tree.unlink("unrelated");
    tree.close();
    Path log = files(state.resolve("history/log")).getLast();
    open();
    tree.write("last", Tree.random(1));
    tree.close();
    Files.write(log, new byte[(int) Files.size(log)]);

    open();

    assertThat(history.list("f").versions()).hasSize(versions.size() - 1);
    assertThat(restore("f", null, before, "copy").incomplete()).isFalse();
    assertThat(tree.read("copy")).isEqualTo(LARGE);
    assertThat(restore("/", null, before, "all").incomplete()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(Mode.class)
  void itHoldsNoPlainName(Mode mode) throws IOException {
    work(mode, 20);
    Map<Path, byte[]> open = indexFiles();
    relock();

    assertThat(index()).isNotEmptyFile();
    for (byte[] bytes : Iterables.concat(open.values(), indexFiles().values())) {
      // Without the zeros, so that UTF-16 would show too.
      assertThat(new String(bytes, StandardCharsets.ISO_8859_1).replace("\0", ""))
          .doesNotContain("secret", "folder");
    }
  }

  private void work(Mode mode, int files) throws IOException {
    start(mode, false);
    work(files);
  }

  /** Makes every kind of event. */
  private void work(int files) throws IOException {
    tree.mkdir("folder");
    tree.mkdir("empty folder");
    for (int file = 0; file < files; file++) {
      tree.write("folder/secret " + file, Tree.random(file));
    }
    tree.write("f", LARGE);
    then = tree.describe();
    before = Moments.next(folder);
    versions = new ArrayList<>(List.of(LARGE));
    for (int edit = 0; edit < 3; edit++) {
      poke(tree, "f", (long) edit * BLOCK);
      versions.add(tree.read("f"));
    }
    tree.rename("folder", "new folder");
    tree.rmdir("empty folder");
    for (int file = 0; file < files; file += 2) {
      tree.overwrite("new folder/secret " + file, Tree.random(file + 1));
      tree.rename("new folder/secret " + file, "new folder/secret " + (file + 1));
    }
    if (journal) {
      relock(); // What is to be shared has been by then.
    }
    new HistoryClock(tree.fs()).flush();
    listing = history.list("/");
    assertThat(listing.versions()).hasSize(3 + files / 2);
  }

  private void assertAllComesBack() throws IOException {
    assertThat(history.list("/")).isEqualTo(listing);
    restore("f", 2, null, null);
    assertThat(tree.read("f")).isEqualTo(versions.get(1));
    assertThat(restore("/", null, before, null).incomplete()).isFalse();
    assertThat(tree.describe()).isEqualTo(then);
    assertThat(reported).isEmpty();
  }

  private CryptoFileSystem reader() throws IOException {
    return CryptoFileSystem.open(
        vault, keys.withoutJournal(), LocalState.toRead(state), true, reported::add);
  }

  private Path index() {
    return state.resolve("history/index.db");
  }

  private Map<Path, byte[]> indexFiles() throws IOException {
    Map<Path, byte[]> all = new LinkedHashMap<>();
    for (Path file : files(state.resolve("history"))) {
      if (Index.owns(file.getFileName().toString())) {
        all.put(file, Files.readAllBytes(file));
      }
    }
    return all;
  }

  private static String text(Path file) throws IOException {
    return Files.readString(file, StandardCharsets.ISO_8859_1);
  }
}
