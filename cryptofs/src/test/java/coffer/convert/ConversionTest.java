package coffer.convert;

import static coffer.fs.Bits.flip;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import coffer.convert.Outcome.Kind;
import coffer.convert.Outcome.Note;
import coffer.fs.ExtendedAttributes;
import coffer.fs.FileHandle;
import coffer.fs.Meter;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.fs.Tree;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.Oracle;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.cryptomator.cryptolib.api.CryptorProvider.Scheme;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConversionTest {
  private static final Password PASSWORD = new Password("secret");
  private static final String COMPOSED = "caf\u00e9.txt";
  private static final String DECOMPOSED = "cafe\u0301.txt";

  @TempDir Path folder;
  private DeviceHome home;
  private Tree old;

  @BeforeEach
  void makeSource() throws Exception {
    home = DeviceHome.under(folder.resolve("home"));
    new Oracle(folder.resolve("old"), "secret").create(Scheme.SIV_GCM, 220);
    old = open("old");
    old.mkdir("docs");
    old.write("docs/a", Tree.random(100));
    old.write("docs/big", Tree.random(3_500_000));
    old.write("z", Tree.random(32_768));
  }

  @AfterEach
  void closeSource() throws IOException {
    old.close();
  }

  @Test
  void thereAndBackKeepsNamesLinksModesAndTimes() throws Exception {
    old.mkdir("docs/empty");
    old.write("docs/" + "long".repeat(60), new byte[0]);
    old.write(COMPOSED, Tree.random(5));
    old.link("docs/link", "../nowhere");
    int second = 0;
    for (String path : old.describe().keySet()) {
      old.find(path).node().setTimes(Timestamp.KEEP, new Timestamp(++second, 123_456_789));
    }
    old.find("z").node().setMode(04511);
    old.find("docs").node().setMode(0550);

    Outcome there = convert("old", "sealed", null, _ -> {});
    Outcome back = convert("sealed", "back", null, _ -> {});

    assertThat(there).isEqualTo(back).isEqualTo(new Outcome(6, 3_532_883, 6, List.of()));
    assertThat(Vault.at(folder.resolve("sealed"), home).mode()).isEqualTo(Mode.SEALED);
    assertThat(Vault.at(folder.resolve("back"), home).mode()).isEqualTo(Mode.CRYPTOMATOR);
    assertThat(contents("sealed")).isEqualTo(contents("back")).isEqualTo(contents(old));
    old.find("docs").node().setMode(0750);
  }

  @Test
  void namesThatAreNotUtf8AreRespelledForCryptomatorAndReported() throws Exception {
    String latin1 = "caf\udce9";
    assertThatThrownBy(() -> old.rename("z", latin1))
        .isInstanceOfSatisfying(
            PosixException.class, e -> assertThat(e.errno()).isEqualTo(Errno.EILSEQ));
    SealedVault.create(folder.resolve("sealed"), home, Protection.SOFTWARE, PASSWORD, _ -> {});
    try (Tree sealed = open("sealed")) {
      sealed.mkdir(latin1);
      sealed.write(latin1 + "/" + "\udcfe".repeat(255), Tree.random(1));
      sealed.write("caf%E9", Tree.random(2));
    }

    Outcome outcome = convert("sealed", "new", null, _ -> {});

    String cut = "%FE".repeat(83) + "%F (2)";
    assertThat(outcome.notes())
        .containsExactly(
            new Note(Kind.RESPELLED, "/" + latin1 + "/" + "\udcfe".repeat(255), cut),
            new Note(Kind.RESPELLED, "/" + latin1, "caf%E9 (2)"));
    try (Tree copy = open("new")) {
      assertThat(copy.read("caf%E9 (2)/" + cut)).isEqualTo(Tree.random(1));
      assertThat(copy.read("caf%E9")).isEqualTo(Tree.random(2));
    }
  }

  @Test
  void attributesHardLinksAndSpecialFilesAreCarriedAsFarAsTheModeAllows() throws Exception {
    ExtendedAttributes tag = ExtendedAttributes.NONE.with("user.tag", Tree.random(9));
    SealedVault.create(folder.resolve("sealed"), home, Protection.SOFTWARE, PASSWORD, _ -> {});
    try (Tree sealed = open("sealed")) {
      Namespace names = sealed.fs().namespace();
      Owner us = sealed.fs().root().attributes().owner();
      sealed.mkdir("docs");
      sealed.write("docs/a", Tree.random(100));
      sealed.find("docs").node().setExtendedAttributes(tag);
      sealed.find("docs/a").node().setExtendedAttributes(tag);
      names.link(sealed.find("docs/a").node(), sealed.fs().root(), "twin");
      names.createSpecial(sealed.find("docs").node(), "pipe", Stat.FIFO | 0640, us);
      names.createSpecial(sealed.fs().root(), "socket", Stat.SOCKET | 0700, us);
    }

    assertThat(convert("sealed", "same", Mode.SEALED, _ -> {}).notes()).isEmpty();
    Outcome other = convert("sealed", "other", Mode.CRYPTOMATOR, _ -> {});

    String why = "user.tag (a Cryptomator vault keeps no attributes)";
    assertThat(other.notes())
        .containsExactly(
            new Note(Kind.EXTENDED_LOST, "/docs/a", why),
            new Note(Kind.EXTENDED_LOST, "/docs", why));
    assertThat(convert("sealed", "other", null, _ -> {}))
        .isEqualTo(new Outcome(4, 200, 0, other.notes()));
    for (String vault : List.of("same", "other")) {
      try (Tree copy = open(vault)) {
        ExtendedAttributes kept = vault.equals("same") ? tag : ExtendedAttributes.NONE;
        assertThat(copy.find("docs").node().extendedAttributes()).isEqualTo(kept);
        assertThat(copy.find("twin").node().extendedAttributes()).isEqualTo(kept);
        assertThat(copy.find("twin").node()).isSameAs(copy.find("docs/a").node());
        assertThat(copy.find("docs/pipe").attributes().mode()).isEqualTo(Stat.FIFO | 0640);
        assertThat(copy.find("socket").attributes().mode()).isEqualTo(Stat.SOCKET | 0700);
      }
    }
  }

  @Test
  void theNotesOfANewerCofferAreRefused() throws Exception {
    Path target = folder.toRealPath().resolve("new");
    new Plan(2, "ab", "", "", "").save(home, target);

    refused("old", "new", null, "newer");
    assertThat(target).doesNotExist();
  }

  @Test
  void goesOnFromWhereverItWasStoppedAndRewritesNothing() throws Exception {
    int stops = 0;
    for (int stop = 6; ; stop += 4, stops++) {
      AtomicInteger left = new AtomicInteger(stop);
      try {
        convert("old", "new", null, _ -> cancelIf(left.decrementAndGet() == 0));
        break;
      } catch (CancellationException _) {
        if (stops == 0) {
          assertThat(contents("new").keySet()).anyMatch(name -> name.startsWith("UNFINISHED"));
        }
      }
    }
    assertThat(stops).isGreaterThan(2);
    assertThat(contents("new")).isEqualTo(contents(old));

    Map<Path, Object> stored = changeTimes("new");
    Files.delete(Plan.copyLog(home, folder.toRealPath().resolve("new")));
    assertThat(convert("old", "new", null, _ -> {}).written()).isZero();
    assertThat(changeTimes("new")).isEqualTo(stored);
  }

  @Test
  void aLaterRunBringsTheSourcesChangesAndLosesNothingInTheNewVault() throws Exception {
    old.write("deleted", Tree.random(7));
    old.write("becomes a folder", Tree.random(8));
    convert("old", "new", null, _ -> {});
    Node same = old.find("docs/a").node();
    Timestamp time = same.attributes().modified();
    overwrite(old, "docs/a", 1);
    same.setTimes(Timestamp.KEEP, time);
    old.rename("deleted", "renamed");
    old.rename("becomes a folder", "docs/moved");
    old.mkdir("becomes a folder");
    String edited;
    try (Tree made = open("new")) {
      overwrite(made, "z", 2);
      edited = Tree.file(made.read("z"));
    }

    Outcome outcome = convert("old", "new", null, _ -> {});

    assertThat(outcome.notes())
        .containsExactlyInAnyOrder(
            new Note(Kind.ONLY_IN_NEW, "/deleted", ""),
            new Note(Kind.KEPT_BOTH, "/becomes a folder", "becomes a folder (2)"),
            new Note(Kind.KEPT_BOTH, "/z", "z (2)"));
    Map<String, String> expected = old.describe();
    expected.put("deleted", Tree.file(Tree.random(7)));
    expected.put("becomes a folder (2)", Tree.file(Tree.random(8)));
    expected.put("z (2)", edited);
    try (Tree made = open("new")) {
      assertThat(made.describe()).isEqualTo(expected);
    }
  }

  @Test
  void aChangeDuringTheCopyIsCopiedTooAndEndlessOnesAreRefused() throws Exception {
    AtomicInteger changes = new AtomicInteger();
    Meter endless =
        reading -> {
          if (reading.files() == 3) {
            overwrite(old, "docs/a", changes.incrementAndGet());
          }
        };
    assertThatThrownBy(() -> convert("old", "new", null, endless))
        .hasMessageContaining("keeps changing");

    changes.set(100);
    Meter once = reading -> endless.show(changes.get() == 100 ? reading : Meter.Reading.COUNTING);
    assertThat(convert("old", "new", null, once).notes()).isEmpty();
    assertThat(old.read("docs/a")[0]).isEqualTo((byte) 101);
    assertThat(contents("new")).isEqualTo(contents(old));
  }

  @Test
  void damageIsNamedTheRestIsCopiedAndAMendedFileFollows() throws Exception {
    old.mkdir("lost");
    old.write("lost/file", Tree.random(9));
    Path lost = stored("lost");
    Path astray = lost.resolveSibling("A".repeat(30));
    Map<String, String> whole = contents(old);
    flip(stored("docs/big"), 2_000_000);
    Files.move(lost, astray);

    Outcome outcome = convert("old", "new", null, _ -> {});

    assertThat(outcome.isComplete()).isFalse();
    assertThat(outcome.notes())
        .extracting(Note::kind, Note::path)
        .containsExactly(
            tuple(Kind.DAMAGED, "/docs/big"),
            tuple(Kind.DAMAGED, "/lost"),
            tuple(Kind.DAMAGED, "?"));
    assertThat(contents("new")).containsOnlyKeys("docs", "docs/a", "z");

    flip(stored("docs/big"), 2_000_000);
    Files.move(astray, lost);
    assertThat(convert("old", "new", null, _ -> {}).written()).isEqualTo(2);
    assertThat(contents("new")).isEqualTo(contents(old)).hasSameSizeAs(whole);
  }

  @Test
  void twoSpellingsOfOneNameAreBothKept() throws Exception {
    convert("old", "sealed", null, _ -> {});
    try (Tree sealed = open("sealed")) { // As two devices would make them.
      sealed.write(DECOMPOSED, Tree.random(1));
      Path first = folder.resolve("sealed").resolve(sealed.fs().locator().toStored(DECOMPOSED));
      Files.move(first, folder.resolve("away"));
      sealed.write(COMPOSED, Tree.random(2));
      Files.move(folder.resolve("away"), first);
    }

    Outcome outcome = convert("sealed", "new", null, _ -> {});

    assertThat(outcome.notes())
        .containsExactly(new Note(Kind.RENAMED, "/" + DECOMPOSED, "caf\u00e9 (2).txt"));
    try (Tree made = open("new")) {
      assertThat(made.read(COMPOSED)).isEqualTo(Tree.random(2));
      assertThat(made.read("caf\u00e9 (2).txt")).isEqualTo(Tree.random(1));
    }
  }

  @Test
  void aNameThatIsTooLongIsCutAtACharacterAndKeepsItsExtension() {
    String name = "\uD83D\uDE00".repeat(70) + ".jpeg";
    String cut = "\uD83D\uDE00".repeat(61) + " (2).jpeg";

    assertThat(new NewNames(List.of(name), false).of(name)).isEqualTo(cut);
    assertThat(new NewNames(List.of(name, cut), false).of(name)).isEqualTo(cut.replace('2', '3'));
  }

  @Test
  void onlyItsOwnConversionIsEverWrittenTo() throws Exception {
    convert("old", "new", null, _ -> {});
    CryptomatorVault.create(folder.resolve("other"), home, PASSWORD, _ -> {});
    Files.createSymbolicLink(folder.resolve("alias"), folder.resolve("old"));

    refused("old", "other", null, "is already a vault");
    refused("other", "new", null, "copy of another vault");
    refused("old", "new", Mode.CRYPTOMATOR, "was begun in sealed mode");
    refused("old", "alias/d/inside", null, "only read");
    refused("old", "old", null, "only read");
    refused("old", ".", null, "this device's own keys");
    try (var _ = Conversion.plan(folder.resolve("old"), folder.resolve("new"), null, home)) {
      refused("old", "third", null, "checked or converted");
    }
    Files.move(folder.resolve("new"), folder.resolve("moved"));
    Files.move(folder.resolve("other"), folder.resolve("new"));
    refused("old", "new", null, "is already a vault");
  }

  @Test
  void aKeyThatWasNotKeptLeavesNoVaultAndIsKnownAsVoid() throws Exception {
    List<String> words = new ArrayList<>();
    Path target = folder.resolve("new");
    try (Conversion first = Conversion.plan(folder.resolve("old"), target, null, home)) {
      first.unlock(PASSWORD);
      assertThatThrownBy(
              () ->
                  first.create(
                      Protection.SOFTWARE,
                      PASSWORD,
                      key -> {
                        words.addAll(key.words());
                        throw new VaultException("no paper");
                      }))
          .hasMessage("no paper");
    }
    assertThat(target).doesNotExist();

    try (Conversion second = Conversion.plan(folder.resolve("old"), target, null, home)) {
      assertThat(second.isResumed()).isFalse();
      assertThat(second.isVoid(RecoveryKey.parse(String.join(" ", words)))).isTrue();
      assertThat(second.isVoid(RecoveryKey.parse("abandon ".repeat(23) + "art"))).isFalse();
    }
  }

  @Test
  void aFolderWithOnlyAClientsMarkerTakesTheNewVaultAlsoAfterAKill() throws Exception {
    Path target = folder.resolve("new");
    Path marker = Files.createDirectories(target.resolve(".stfolder"));
    try (Conversion first = Conversion.plan(folder.resolve("old"), target, null, home)) {
      first.unlock(PASSWORD);
      Vault.RecoveryKeyKeeper failing =
          _ -> {
            throw new VaultException("no paper");
          };
      assertThatThrownBy(() -> first.create(Protection.SOFTWARE, PASSWORD, failing))
          .hasMessage("no paper");
    }
    Files.createDirectory(Plan.read(home, target).orElseThrow().staging(target));

    assertThat(convert("old", "new", null, _ -> {}).isComplete()).isTrue();
    assertThat(marker).exists();
    assertThat(target.resolve("README-Coffer.txt")).exists();
    assertThat(Vault.at(target, home).plainFiles(true)).isEmpty();
  }

  private Outcome convert(String from, String to, @Nullable Mode mode, Meter meter)
      throws VaultException {
    try (Conversion conversion =
        Conversion.plan(folder.resolve(from), folder.resolve(to), mode, home)) {
      conversion.unlock(PASSWORD);
      if (!conversion.isResumed()) {
        conversion.create(Protection.SOFTWARE, PASSWORD, _ -> {});
      }
      return conversion.run(PASSWORD, meter);
    }
  }

  private void refused(String from, String to, @Nullable Mode mode, String why) {
    assertThatThrownBy(() -> convert(from, to, mode, _ -> {})).hasMessageContaining(why);
  }

  private Tree open(String vault) throws VaultException {
    return new Tree(Vault.at(folder.resolve(vault), home).unlock(PASSWORD, false, _ -> {}));
  }

  private Path stored(String plain) throws IOException {
    return folder.resolve("old").resolve(old.fs().locator().toStored(plain));
  }

  private Map<String, String> contents(String vault) throws Exception {
    try (Tree tree = open(vault)) {
      return contents(tree);
    }
  }

  private static Map<String, String> contents(Tree tree) throws IOException {
    Map<String, String> all = tree.describe();
    for (var entry : all.entrySet()) {
      Stat stat = tree.find(entry.getKey()).attributes();
      entry.setValue(entry.getValue() + " " + stat.mode() + " " + stat.modified());
    }
    return all;
  }

  private Map<Path, Object> changeTimes(String vault) throws IOException {
    Map<Path, Object> all = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(folder.resolve(vault).resolve("d"))) {
      for (Path path : paths.filter(Files::isRegularFile).toList()) {
        all.put(path, Files.getAttribute(path, "unix:ctime"));
      }
    }
    return all;
  }

  private static void overwrite(Tree tree, String path, int value) {
    try (FileHandle file = tree.find(path).node().open(true, false)) {
      file.write(0, ByteBuffer.wrap(new byte[] {(byte) value}));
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
