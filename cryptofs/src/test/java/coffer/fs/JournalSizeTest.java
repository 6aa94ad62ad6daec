package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.core.Parts;
import coffer.journal.Chains;
import coffer.journal.Change.Action;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.SmallLimits;
import coffer.journal.Version;
import coffer.sgx.FileKind;
import coffer.vault.Mode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The journal writes nothing that it could not read back, with limits that a test can reach. */
class JournalSizeTest {
  private static final int SEGMENT = 4000;
  private static final int PLENTY = 1 << 24;
  private static Keys keys;

  @TempDir private Path folder;
  private Path vault;

  @BeforeAll
  static void makeKeys(@TempDir Path folder) throws Exception {
    keys = new Keys(Mode.SEALED, folder);
  }

  @AfterAll
  static void destroyKeys() throws IOException {
    keys.close();
  }

  @Test
  void aLargeGroupIsSplitAndACheckpointWaitsUntilItFits() throws IOException {
    try (var _ = SmallLimits.of(SEGMENT, 20_000, PLENTY);
        Tree tree = create()) {
      write(tree, 0, 60);
      tree.fs().flush();
      assertThat(segments()).hasSizeGreaterThan(2);
      rewrite(tree, 135);
      assertThat(segments()).hasSizeGreaterThan(135);
      assertReadable(tree);
      assertThat(journal(tree).verify().segments()).noneMatch(one -> one.envelope().checkpoint());

      journal(tree).acceptLosses();
      assertThatThrownBy(tree.fs()::flush).hasMessageContaining("too many files");
      for (int file = 5; file < 60; file++) {
        tree.unlink("f" + file);
      }
      journal(tree).acceptLosses(); // The deletions and the checkpoint do not fit together.
      tree.fs().flush();
      assertThat(segments()).hasSizeLessThan(135);
      assertReadable(tree);
    }
  }

  @Test
  void aJournalWithNoCheckpointStopsShortOfWhatUnlockingRefusesAndLosesNothing()
      throws IOException {
    try (var _ = SmallLimits.of(SEGMENT, 20, PLENTY);
        Tree tree = create()) {
      write(tree, 0, 25);
      assertThatThrownBy(() -> rewrite(tree, 25)).hasMessageContaining("is full");
      assertThat(segments()).hasSizeLessThan(20);
      for (int file = 10; file < 25; file++) {
        tree.unlink("f" + file);
      }
      tree.fs().flush();
      assertReadable(tree);
    }
  }

  @Test
  void theEditAfterALargeImportUploadsOnlyItself() throws IOException {
    try (Tree tree = create()) {
      record(tree, 0, 30_000);
      Set<File> before = Set.copyOf(segments());

      record(tree, 30_000, 30_001);

      assertThat(segments())
          .filteredOn(file -> !before.contains(file))
          .singleElement()
          .satisfies(file -> assertThat(file.length()).isLessThan(1000));
    }
  }

  @Test
  void whatIsUploadedStaysInProportionToTheChanges() throws IOException {
    Map<File, Long> uploaded = new HashMap<>();
    try (Tree tree = create()) {
      record(tree, 0, 5_000);
      for (int group = 0; group < 60; group++) {
        for (int file = 0; file < 500; file++) {
          change(tree, Action.WRITE, file, group + 1);
        }
        journal(tree).cut().write();
        segments().forEach(file -> uploaded.put(file, file.length()));
      }
      assertThat(journal(tree).verify().segments()).anyMatch(one -> one.envelope().checkpoint());
      assertThat(segments()).hasSizeLessThan(uploaded.size());
    }
    // A change takes about 130 bytes here.
    assertThat(uploaded.values().stream().mapToLong(size -> size).sum()).isLessThan(35_000 * 200);
  }

  /** Records alone, since so many real files would take long. */
  private static void record(Tree tree, int first, int limit) throws IOException {
    for (int file = first; file < limit; file++) {
      change(tree, Action.CREATE, file, 0);
    }
    journal(tree).cut().write();
  }

  private static void change(Tree tree, Action action, int file, int round) {
    Key key = new Key("", file + ".c9r");
    Version from = round == 0 ? null : version(file, round - 1);
    journal(tree).record(action, key, from, version(file, round), null);
  }

  private static Version version(int file, int round) {
    return new Version(
        FileKind.CONTENTS,
        file + 1,
        1,
        new long[] {0},
        new long[] {((long) round << 32) + file + 1},
        "");
  }

  /** Also by a device that has only the vault's folder to go by. */
  private void assertReadable(Tree tree) throws IOException {
    Chains chains = journal(tree).verify();
    assertThat(chains.faults()).isEmpty();
    LocalState none = LocalState.toRead(folder.resolve("no state"));
    try (Tree fresh = new Tree(CryptoFileSystem.open(vault, keys.format, none, true, _ -> {}))) {
      assertThat(fresh.fs().verifier().orElseThrow().survey()).isEmpty();
      assertThat(journal(fresh).entries("")).hasSameSizeAs(tree.list(""));
    }
  }

  private Tree create() throws IOException {
    vault = keys.newVault(folder.resolve("vault"));
    return Tree.open(vault, keys.format, _ -> {});
  }

  private List<File> segments() {
    return List.of(vault.resolve("journal").toFile().listFiles());
  }

  private static Journal journal(Tree tree) {
    return Parts.journal(tree.fs());
  }

  private static void write(Tree tree, int first, int limit) throws IOException {
    for (int file = first; file < limit; file++) {
      tree.write("f" + file, Tree.random(1));
    }
  }

  private static void rewrite(Tree tree, int groups) throws IOException {
    for (int group = 0; group < groups; group++) {
      tree.overwrite("f0", Tree.random(group));
      tree.fs().flush();
    }
  }
}
