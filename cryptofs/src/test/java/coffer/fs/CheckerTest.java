package coffer.fs;

import static coffer.fs.Bits.flip;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import coffer.core.Parts;
import coffer.core.view.View;
import coffer.fs.Health.Gap;
import coffer.fs.Health.Item;
import coffer.vault.Mode;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Mode.class)
class CheckerTest {
  private static final int BLOCK = 32_768;
  private static final String LONG = "long".repeat(60);
  private static final boolean LONG_FORM = Boolean.getBoolean("coffer.long");

  @Parameter Mode mode;
  private Scratch scratch;
  private Tree tree;

  @BeforeEach
  void open() throws Exception {
    scratch = new Scratch(mode);
    tree = scratch.tree;
  }

  @AfterEach
  void close() throws IOException {
    scratch.close();
  }

  @Test
  void damagedFilesAreSalvagedWithTheirGapsNamed() throws Exception {
    byte[] big = Tree.random(1030 * BLOCK + 5); // Read in two parts.
    byte[] small = Tree.random(3 * BLOCK + 5);
    tree.mkdir("docs");
    tree.write("docs/big.bin", big);
    tree.write("docs/" + LONG, small);
    tree.write("header", small);
    tree.write("stub", small);
    tree.write("open", small);
    for (int block : new int[] {1, 2, 1027}) {
      hurt("docs/big.bin", offsetOf(block) + 99);
    }
    cut("docs/" + LONG, offsetOf(2) + 100);
    hurt("header", 30);
    cut("stub", 0);
    hurt("open", offsetOf(0));
    Map<Path, String> before = storedFiles();

    Health found = check(false);
    assertThat(storedFiles()).isEqualTo(before);
    List<Gap> all = List.of(new Gap(0, null));
    assertThat(found.findings().stream().map(item -> Map.entry(item.path(), item.missing())))
        .containsExactly(
            Map.entry(
                "/docs/big.bin",
                List.of(new Gap(BLOCK, 2L * BLOCK), new Gap(1027L * BLOCK, (long) BLOCK))),
            Map.entry("/docs/" + LONG, List.of(new Gap(2 * BLOCK, null))),
            Map.entry("/header", all),
            Map.entry("/open", List.of(new Gap(0, (long) BLOCK))),
            Map.entry("/stub", all));

    try (var _ = tree.find("open").node().open(true, false)) {
      assertThat(check(true).findings().stream().filter(item -> !item.repaired()))
          .extracting(Item::path, Item::outcome)
          .containsExactly(tuple("/open", "A program has it open"));
    }
    assertThat(check(true).repaired()).isEqualTo(1);

    Arrays.fill(big, BLOCK, 3 * BLOCK, (byte) 0);
    Arrays.fill(big, 1027 * BLOCK, 1028 * BLOCK, (byte) 0);
    assertThat(Arrays.mismatch(tree.read("docs/big (salvaged).bin"), big)).isEqualTo(-1);
    assertThat(tree.read("docs/" + LONG + " (salvaged)"))
        .isEqualTo(Arrays.copyOf(small, 2 * BLOCK));
    assertThat(tree.list("")).containsExactly("docs", "lost+found", "open (salvaged)");
    StringBuilder accounts = new StringBuilder();
    for (String account : tree.list("lost+found")) {
      accounts.append(new String(tree.read("lost+found/" + account), UTF_8));
    }
    assertThat(accounts).contains("/docs/big.bin", "missing: bytes 32768 to 98303");
    assertHealthyAndNothingDeleted(before);
  }

  @Test
  void lostNamesAndFoldersComeBackWithAllThatTheyHeld() throws Exception {
    List<String> folders =
        List.of("orphan", "orphan/below", "no id", "no id/below", "bad id", "bad name", "backup");
    for (String folder : folders) {
      tree.mkdir(folder);
      tree.write(folder + "/file", folder.getBytes(UTF_8));
    }
    tree.mkdir("missing");
    tree.write(LONG, "long".getBytes(UTF_8));
    tree.write("orphan/hurt", Tree.random(BLOCK + 1));
    tree.link("link", "target");
    hurt("link", -1);
    hurt("orphan/hurt", -1);
    Files.writeString(scratch.stored(LONG).resolveSibling("name.c9s"), "garbage");
    Files.writeString(scratch.stored("backup").resolve("dirid.c9r"), "garbage");
    MoreFiles.deleteRecursively(scratch.stored("missing"));
    Files.delete(scratch.stored("no id").resolve("dirid.c9r"));
    MoreFiles.deleteRecursively(entry("no id"));
    MoreFiles.deleteRecursively(entry("orphan"));
    Files.write(entry("bad id").resolve("dir.c9r"), new byte[0]);
    Files.move(entry("bad name"), entry("bad name").resolveSibling("A".repeat(32) + ".c9r"));
    Map<Path, String> before = storedFiles();

    assertThat(summary(check(false)))
        .filteredOn(finding -> !finding.startsWith("missing /")) // The journal's word for some.
        .containsExactlyInAnyOrder(
            "damaged-name /?",
            "damaged-name /?",
            "damaged-id-backup /backup",
            "damaged-folder /bad id",
            "damaged-link /link",
            "missing-folder /missing",
            "orphaned-folder ?",
            "orphaned-folder ?",
            "orphaned-folder ?");
    Health repaired = check(true);

    assertThat(repaired.findings()).hasSize(10).allMatch(Item::repaired);
    Map<String, String> now = tree.describe();
    for (String contents : Stream.concat(folders.stream(), Stream.of("long")).toList()) {
      assertThat(now).containsValue(Tree.file(contents.getBytes(UTF_8)));
    }
    assertThat(now.keySet())
        .contains("missing", "unnamed", "unnamed (2)")
        .anyMatch(path -> path.matches("lost\\+found/\\w{8}/below/file"))
        .anyMatch(path -> path.matches("lost\\+found/\\w{8}/hurt \\(salvaged\\)"));
    assertHealthyAndNothingDeleted(before);
    if (mode == Mode.SEALED) {
      whatNamesAnUnknownKeyIsLeftAlone();
    }
  }

  private void whatNamesAnUnknownKeyIsLeftAlone() throws IOException {
    int inEpoch = 10;
    tree.write("later", new byte[1]);
    hurt("later", inEpoch);
    flip(entry("backup").resolve("dir.c9r"), inEpoch); // Its contents must not pass for an orphan.
    Map<Path, String> before = storedFiles();

    assertThat(summary(check(true))).containsExactly("unknown-key /backup", "unknown-key /later");
    assertThat(storedFiles()).isEqualTo(before);
  }

  @Test
  void whatSyncAndInterruptionsLeaveIsNoDamageButEveryChangedFileIs() throws Exception {
    tree.mkdir("folder");
    tree.mkdir("half made");
    tree.write("folder/" + LONG, Tree.random(BLOCK));
    tree.write("empty", new byte[0]);
    tree.write("moved " + LONG, new byte[1]);
    tree.link("link", "target");
    Path empty = scratch.stored("empty");
    Files.copy(empty, Path.of(empty.toString().replace(".c9r", " (conflicted copy).c9r")));
    List<Path> ours = storedFiles().keySet().stream().sorted().toList();
    Path unused = scratch.stored("half made");
    Path husk = scratch.stored("moved " + LONG).getParent();
    Files.delete(entry("half made").resolve("dir.c9r"));
    Files.delete(husk.resolve("contents.c9r"));
    Files.writeString(empty.resolveSibling(".syncthing." + empty.getFileName() + ".tmp"), "half");
    Files.writeString(empty.resolveSibling("desktop.ini"), "other");
    acceptAll(); // A real interruption would have left no record of those two.
    Map<Path, String> before = storedFiles();

    Health health = check(true);
    assertThat(health.findings()).extracting(Item::kind).containsExactly("conflict-copy");
    assertThat(health).isEqualTo(new Health(1, 4, BLOCK, health.findings()));
    assertThat(storedFiles()).isEqualTo(before);

    Random random = new Random(1);
    int tried = 0;
    for (Path file : ours) {
      if (Files.exists(file)
          && file.startsWith(scratch.vault().resolve("d"))
          && !file.startsWith(unused)
          && !file.startsWith(husk)) {
        for (int round = 0; round < (LONG_FORM ? 100 : 2); round++, tried++) {
          long at = random.nextLong(Files.size(file));
          flip(file, at);
          assertThat(check(false).count(Health.Severity.DAMAGE))
              .as("%s at %d", file, at)
              .isPositive();
          flip(file, at);
        }
      }
    }
    assertThat(tried).isGreaterThanOrEqualTo(16);
  }

  @Test
  void aVaultThatIsBeingWrittenGivesNoFalseFinding() throws Exception {
    tree.mkdir("a");
    tree.mkdir("b");
    tree.mkdir("a/moving");
    tree.write("a/moving/file", new byte[1]);
    AtomicBoolean done = new AtomicBoolean();
    AtomicInteger steps = new AtomicInteger();
    // A check ends by waiting for the history, so unbounded work would make each round longer.
    Semaphore turns = new Semaphore(0);
    CompletableFuture<Void> writer = new CompletableFuture<>();
    Thread.ofPlatform()
        .start(
            () -> {
              try (FileHandle log = tree.create("log")) {
                long kept = tree.find("log").node().id();
                for (Random random = new Random(2); !done.get(); ) {
                  turns.acquireUninterruptibly();
                  churn(log, random, steps.getAndIncrement(), kept);
                }
                writer.complete(null);
              } catch (IOException | RuntimeException e) {
                writer.completeExceptionally(e);
              }
            });
    try {
      int rounds = LONG_FORM ? 500 : 30;
      for (int round = 0; (round < rounds || steps.get() < rounds) && !writer.isDone(); round++) {
        turns.release(Math.max(0, 20 - turns.availablePermits()));
        assertThat(check(round % 2 == 0).findings()).isEmpty();
      }
    } finally {
      done.set(true);
      turns.release();
      writer.join();
    }
    Meter impatient =
        reading -> {
          if (reading.bytes() > 0) {
            throw new CancellationException();
          }
        };
    assertThatThrownBy(() -> Checker.run(tree.fs(), false, impatient))
        .isInstanceOf(CancellationException.class);
  }

  private void churn(FileHandle log, Random random, int step, long kept) throws IOException {
    log.write(random.nextInt(400_000), ByteBuffer.allocate(random.nextInt(300_000)));
    log.truncate(random.nextInt(4) * 100_000L);
    tree.rename(step % 2 == 0 ? "a/moving" : "b/moving", step % 2 == 0 ? "b/moving" : "a/moving");
    tree.mkdir("new");
    tree.write("new/" + LONG, new byte[70_000]);
    tree.rename("new/" + LONG, LONG);
    tree.link("new/link", "target");
    tree.rename("new/link", "link");
    tree.fs().namespace().removeDirectory(tree.fs().root(), "new");
    // As the kernel would. A removed node holds a descriptor until then.
    long newest = tree.find("link").node().id();
    for (long id = Math.max(kept + 1, newest - 10); id <= newest; id++) {
      tree.fs().forget(id, Long.MAX_VALUE);
    }
  }

  private Health check(boolean repair) throws IOException {
    return Checker.run(tree.fs(), repair, _ -> {});
  }

  private void acceptAll() throws IOException {
    if (tree.fs().verifier().isPresent()) {
      tree.fs().verifier().get().accept("/");
    }
  }

  private void assertHealthyAndNothingDeleted(Map<Path, String> before) throws IOException {
    assertThat(check(false).findings()).isEmpty();
    assertThat(storedFiles().values()).containsAll(before.values());
  }

  private static List<String> summary(Health health) {
    return health.findings().stream().map(item -> item.kind() + " " + item.path()).toList();
  }

  private Map<Path, String> storedFiles() throws IOException {
    tree.fs().flush();
    Map<Path, String> all = new HashMap<>();
    try (Stream<Path> paths = Files.walk(scratch.vault())) {
      for (Path path : paths.filter(Files::isRegularFile).toList()) {
        all.put(path, MoreFiles.asByteSource(path).hash(Hashing.murmur3_128()).toString());
      }
    }
    return all;
  }

  /** Of a folder at the top, as opposed to where its contents are. */
  private Path entry(String name) throws IOException {
    View view = Parts.tree(tree.fs()).view;
    return scratch.stored("").resolve(view.names.encrypt(view.directories.root(), name).stored);
  }

  private long offsetOf(int block) {
    return Parts.tree(tree.fs()).storage.geometry.offsetOfBlock(block);
  }

  private void cut(String path, long size) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(scratch.stored(path).toFile(), "rw")) {
      file.setLength(size);
    }
  }

  private void hurt(String path, long offset) throws IOException {
    Path stored = scratch.stored(path);
    flip(stored, offset < 0 ? Files.size(stored) + offset : offset);
  }
}
