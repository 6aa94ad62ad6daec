package coffer.convert;

import static coffer.fs.Bits.flip;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import coffer.convert.Outcome.Kind;
import coffer.convert.Outcome.Note;
import coffer.fs.CryptoFileSystem;
import coffer.fs.ExtendedAttributes;
import coffer.fs.Meter;
import coffer.fs.Node;
import coffer.fs.Tree;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.Oracle;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.cryptomator.cryptolib.api.CryptorProvider.Scheme;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ImportTest {
  private static final Password PASSWORD = new Password("secret");
  private static final Timestamp TIME = new Timestamp(1_000_000_000, 123_456_789);

  @TempDir Path folder;
  private Path source;
  private DeviceHome home;
  private Vault vault;
  private Tree tree;

  @BeforeEach
  void makeSource() throws IOException {
    home = DeviceHome.under(folder.resolve("home"));
    source = Files.createDirectory(folder.resolve("source"));
  }

  @AfterEach
  void closeVault() throws Exception {
    tree.close();
    sh("chmod -R u+rwX .; find . -mindepth 1 -delete");
  }

  @ParameterizedTest
  @EnumSource
  void keepsLinksSpecialFilesModesAndTimesAndASecondRunWritesNothing(Mode mode) throws Exception {
    open(mode);
    sh(
        """
        mkdir -p docs/empty; printf text >docs/a; ln docs/a twin; ln -s .. up; mkfifo -m 640 pipe
        chmod 4711 twin; chmod 550 docs; chmod 750 .
        find . -exec touch -h -d @1000000000.123456789 {} +
        """);
    String before = sh("find . -printf '%p %m %T@ %C@\\n'");

    assertThat(run("new/./place/")).isEqualTo(new Outcome(4, 10, 4, List.of()));
    assertThat(run("/new/place")).isEqualTo(new Outcome(4, 10, 0, List.of()));

    tree.close();
    unlock();
    assertThat(tree.list("new/place")).containsExactly("docs", "pipe", "twin", "up");
    assertThat(tree.describe("new/place/up")).isEqualTo("link ..");
    assertThat(tree.read("new/place/twin")).asString(UTF_8).isEqualTo("text");
    assertThat(node("new/place/twin")).isSameAs(node("new/place/docs/a"));
    Map<String, Integer> modes =
        Map.of(
            "", Stat.DIRECTORY | 0750,
            "/docs", Stat.DIRECTORY | 0550,
            "/twin", Stat.REGULAR | 04711,
            "/pipe", Stat.FIFO | 0640,
            "/up", Stat.LINK | 0777);
    for (var entry : modes.entrySet()) {
      assertThat(node("new/place" + entry.getKey()).attributes())
          .as(entry.getKey())
          .returns(entry.getValue(), Stat::mode)
          .returns(TIME, Stat::modified);
    }
    assertThat(sh("find . -printf '%p %m %T@ %C@\\n'")).isEqualTo(before);
    node("new/place/docs").setMode(0750);
  }

  @ParameterizedTest
  @EnumSource
  void everyNameArrivesOrIsReported(Mode mode) throws Exception {
    open(mode);
    sh(
        """
        mkdir $'caf\\xe9'; printf 1 >$'caf\\xe9/\\xff'; ln $'caf\\xe9/\\xff' twin
        printf 2 >$'\\xc3\\xa9'; printf 3 >$'e\\xcc\\x81'
        """);

    Outcome outcome = run("");

    String odd = mode == Mode.SEALED ? "caf\udce9/\udcff" : "caf%E9/%FF";
    assertThat(tree.read(odd)).containsExactly('1');
    assertThat(node("twin")).isSameAs(node(odd));
    assertThat(tree.read("\u00e9")).containsExactly('2');
    assertThat(tree.read("\u00e9 (2)")).containsExactly('3');
    assertThat(outcome.notes()).contains(new Note(Kind.RENAMED, "/e\u0301", "\u00e9 (2)"));
    assertThat(outcome.count(Kind.RESPELLED)).isEqualTo(mode == Mode.SEALED ? 0 : 2);
  }

  @Test
  void attributesAreAddedToThoseOfTheCopyWhileTheyFit() throws Exception {
    open(Mode.SEALED);
    Path file = Files.createFile(source.resolve("file"));
    try {
      Files.setAttribute(file, "user:tag", Tree.random(1000));
    } catch (IOException e) {
      assumeTrue(false, "Needs a temporary folder with extended attributes: " + e.getMessage());
    }
    Files.setAttribute(source, "user:top", new byte[0]);

    assertThat(run("").notes()).isEmpty();
    assertThat(tree.fs().root().extendedAttributes().get("user.top")).isEmpty();
    ExtendedAttributes carried = node("file").extendedAttributes();
    assertThat(carried).isEqualTo(ExtendedAttributes.NONE.with("user.tag", Tree.random(1000)));

    ExtendedAttributes full = carried.with("user.own", new byte[15_000]);
    node("file").setExtendedAttributes(full);
    Files.setAttribute(file, "user:more", new byte[1000]);
    String why = "user.more (a file's attributes may take 16 KiB)";
    assertThat(run("").notes()).containsExactly(new Note(Kind.EXTENDED_LOST, "/file", why));
    assertThat(node("file").extendedAttributes()).isEqualTo(full);
  }

  @Test
  void whatTheVaultHoldsIsNeverLost() throws Exception {
    open(Mode.CRYPTOMATOR);
    sh("printf first >earlier");
    run("");
    tree.write("start", "te".getBytes(UTF_8));
    tree.write("same", "text".getBytes(UTF_8));
    tree.write("damaged", "text".getBytes(UTF_8));
    tree.mkdir("folder");
    tree.link("link", "shared");
    tree.mkdir("shared");
    tree.write("shared/own", Tree.random(5));
    node("same").setMode(0600);
    node("shared").setMode(0500);
    tree.close();
    unlock();
    flip(vault.path().resolve(tree.fs().locator().toStored("damaged")), 81);
    sh(
        "mkdir link shared; for f in earlier start same damaged folder shared/new; do printf text"
            + " >$f; done");

    Outcome outcome = run("");

    assertThat(outcome.notes())
        .containsExactly(
            new Note(Kind.KEPT_BOTH, "/damaged", "damaged (2)"),
            new Note(Kind.KEPT_BOTH, "/earlier", "earlier (2)"),
            new Note(Kind.KEPT_BOTH, "/folder", "folder (2)"),
            new Note(Kind.KEPT_BOTH, "/link", "link (2)"),
            new Note(Kind.ALREADY_THERE, "/same", ""),
            new Note(Kind.ALREADY_THERE, "/shared", ""),
            new Note(Kind.KEPT_BOTH, "/start", "start (2)"));
    assertThat(tree.read("earlier (2)")).asString(UTF_8).isEqualTo("first");
    assertThat(tree.read("start (2)")).asString(UTF_8).isEqualTo("te");
    assertThat(tree.read("start")).asString(UTF_8).isEqualTo("text");
    assertThat(tree.list("shared")).containsExactly("new", "own");
    assertThat(node("same").attributes().permissions()).isEqualTo(0600);
    assertThat(node("shared").attributes().permissions()).isEqualTo(0500);
    node("shared").setMode(0700);
  }

  @Test
  void goesOnFromWhereverItWasStopped() throws Exception {
    open(Mode.SEALED);
    sh("mkdir -m 750 docs; printf text >docs/a; ln docs/a twin");
    Files.write(source.resolve("docs/big"), Tree.random(2_500_000));
    int stop = 3;
    for (; ; stop++) {
      AtomicInteger left = new AtomicInteger(stop);
      try {
        assertThat(run("", _ -> cancelIf(left.decrementAndGet() == 0)).notes()).isEmpty();
        break;
      } catch (CancellationException _) {
        assertThat(tree.list("")).anyMatch(name -> name.startsWith("UNFINISHED IMPORT"));
      }
    }

    assertThat(stop).isGreaterThan(6);
    assertThat(tree.describe()).containsOnlyKeys("docs", "docs/a", "docs/big", "twin");
    assertThat(tree.read("docs/big")).isEqualTo(Tree.random(2_500_000));
    assertThat(node("docs").attributes().permissions()).isEqualTo(0750);
    assertThat(node("twin").attributes().links()).isEqualTo(2);
  }

  @Test
  void aChangeDuringTheCopyIsCopiedTooAndEndlessOnesAreRefused() throws Exception {
    open(Mode.CRYPTOMATOR);
    sh("printf x >log; ln log twin");
    tree.write("log", Tree.random(3));
    AtomicInteger changes = new AtomicInteger(1);
    Meter changing =
        reading -> {
          if (reading.files() == 2 && changes.getAndDecrement() > 0) {
            append("log");
          }
        };

    assertThat(run("", changing).notes())
        .containsExactly(new Note(Kind.KEPT_BOTH, "/log", "log (2)"));
    assertThat(tree.list("")).containsExactly("log", "log (2)", "twin");
    assertThat(tree.read("twin")).asString(UTF_8).isEqualTo("xx");

    changes.set(100);
    assertThatThrownBy(() -> run("", changing))
        .hasMessageContaining("keeps changing")
        .isInstanceOfSatisfying(
            VaultException.class,
            e -> assertThat(e.reason()).isEqualTo(VaultException.Reason.BUSY));
  }

  @Test
  void theDeepestFoldersAreLeftOutAndNeedNoLargeStack() throws Exception {
    open(Mode.CRYPTOMATOR);
    String deepest = "/d".repeat(CryptoFileSystem.MAX_DEPTH + 1);
    sh("mkdir -p ." + deepest);
    FutureTask<Outcome> job = new FutureTask<>(() -> run(""));

    Thread.ofPlatform().stackSize(256 << 10).start(job);

    assertThat(job.get().notes())
        .containsExactly(
            new Note(Kind.UNREADABLE, deepest, "it is more than 1000 folders deep; move it up"));
  }

  @Test
  void badPathsAreRefusedAndNothingIsWritten() throws Exception {
    open(Mode.CRYPTOMATOR);
    tree.link("link", ".");
    refused(source, "", "is empty");
    sh("touch file; ln -s ../vault/d alias");

    refused(folder, "", "holds the vault's own folder");
    refused(source.resolve("alias"), "", "is part of the vault's own folder");
    refused(folder.resolve("home"), "", "this device's own keys");
    refused(source.resolve("file"), "", "Not a directory");
    refused(source.resolve("missing"), "", "No such file");
    refused(source, "a/../b", "has \"..\" in it");
    refused(source, "a/" + "n".repeat(256), "255 bytes");
    refused(source, "a/caf\udce9", "UTF-8");
    refused(source, "link/a", "is not a folder");
    Import planned = Import.plan(source, vault, "", home);
    Files.move(source, folder.resolve("moved"));
    Files.createDirectory(source);
    assertThatThrownBy(() -> planned.run(tree.fs(), _ -> {})).hasMessageContaining("replaced");
    assertThat(tree.list("")).containsExactly("link");
  }

  private void open(Mode mode) throws Exception {
    Path path = folder.resolve("vault");
    if (mode == Mode.SEALED) {
      SealedVault.create(path, home, Protection.SOFTWARE, PASSWORD, _ -> {});
    } else {
      new Oracle(path, "secret").create(Scheme.SIV_GCM, 220);
    }
    vault = Vault.at(path, home);
    unlock();
  }

  private void unlock() throws VaultException {
    tree = new Tree(vault.unlock(PASSWORD, false, _ -> {}));
  }

  private Outcome run(String to) throws VaultException {
    return run(to, _ -> {});
  }

  private Outcome run(String to, Meter meter) throws VaultException {
    return Import.plan(source, vault, to, home).run(tree.fs(), meter);
  }

  private void refused(Path from, String to, String why) {
    assertThatThrownBy(() -> Import.plan(from, vault, to, home).run(tree.fs(), _ -> {}))
        .isInstanceOf(VaultException.class)
        .hasMessageContaining(why);
  }

  private Node node(String path) throws IOException {
    return tree.find(path).node();
  }

  private String sh(String script) throws Exception {
    Process shell =
        new ProcessBuilder("bash", "-ec", script)
            .directory(source.toFile())
            .redirectErrorStream(true)
            .start();
    String out = new String(shell.getInputStream().readAllBytes(), UTF_8);
    assertThat(shell.waitFor()).as(out).isZero();
    return out;
  }

  private void append(String name) {
    try {
      Files.writeString(source.resolve(name), "x", StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void cancelIf(boolean now) {
    if (now) {
      throw new CancellationException();
    }
  }
}
