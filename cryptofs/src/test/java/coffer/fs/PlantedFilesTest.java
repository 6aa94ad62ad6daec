package coffer.fs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import coffer.audit.Auditor;
import coffer.convert.Conversion;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Timestamp;
import coffer.sgx.Protection;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.Oracle;
import coffer.vault.SafeFiles;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.cryptomator.cryptolib.api.CryptorProvider.Scheme;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Nothing that is planted in a vault's folder leads Coffer out of it, or holds it up. */
@Timeout(value = 20, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class PlantedFilesTest {
  private static final boolean LONG = Boolean.getBoolean("coffer.long");
  private static final String LONG_NAME = "long ".repeat(40);

  private enum Plant {
    /** To what was there, which is moved outside, so that following it would work. */
    LINK,
    FIFO,
    DEVICE
  }

  private record Case(Path place, Plant plant, boolean mounted) {}

  @TempDir Path folder;
  private Keys keys;
  private Path vault;
  private Path outside;

  @ParameterizedTest
  @EnumSource
  void inThePlaceOfAnyFileOrFolder(Mode mode) throws Exception {
    try (Keys made = new Keys(mode, folder);
        Tripwire wire = new Tripwire()) {
      keys = made;
      vault = keys.vault.path();
      outside = folder.resolve("outside");
      List<Path> places = fill();
      Snapshot whole = Snapshot.of(vault);
      List<Case> cases = new ArrayList<>();
      for (Path place : places) {
        for (Plant plant : Plant.values()) {
          Stream.of(false, true)
              .map(mounted -> new Case(place, plant, mounted))
              .filter(one -> LONG || isInShortForm(one, mode))
              .forEach(cases::add);
        }
      }
      for (Case one : cases) {
        reset(whole);
        Tree mounted = one.mounted ? open() : null;
        if (mounted != null) {
          attempt(() -> mounted.describe("folder/" + LONG_NAME));
          attempt(() -> mounted.describe("file"));
        }
        plant(one.plant, one.place, wire);
        if (mounted == null) {
          manage(LONG || (one.plant == Plant.LINK && isKeyPlace(one.place)));
        }
        attempt(() -> use(mounted != null ? mounted : open()));
        assertThat(wire.isTripped()).as("%s", one).isFalse();
      }
    }
  }

  @Test
  void theTripwireSeesAReadThroughALink() throws Exception {
    Path file = Files.createFile(Files.createDirectory(folder.resolve("outside")).resolve("file"));
    try (Tripwire wire = new Tripwire()) {
      wire.watchAll(file.getParent());
      assertThat(wire.isTripped()).isFalse();
      Files.readAllBytes(Files.createSymbolicLink(folder.resolve("link"), file));
      assertThat(wire.isTripped()).isTrue();
    }
  }

  @Test
  void noPathLeadsOutOfItsFolder() throws Exception {
    Path secret = Files.createFile(folder.resolve("secret"));
    Path inside = Files.createDirectories(folder.resolve("vault/d")).getParent();
    Files.createSymbolicLink(inside.resolve("d/link"), folder);
    try (Descriptor top = Descriptor.openDirectory(inside)) {
      for (String path :
          List.of("..", "../secret", "d/../../secret", "d/link/secret", "" + secret)) {
        Place place = top.place().resolve(path);
        assertThat(place.statIfExists()).as(path).isNull();
        assertThatThrownBy(() -> place.open(Place.Access.READ)).isInstanceOf(IOException.class);
        assertThatThrownBy(() -> place.chmod(0)).isInstanceOf(IOException.class);
        assertThatThrownBy(() -> place.renameTo(top.place().resolve("taken")))
            .isInstanceOf(IOException.class);
      }
    }
  }

  @Test
  void aDeviceIsNeverOpened() throws Exception {
    try (Tripwire wire = new Tripwire();
        Descriptor top = Descriptor.openDirectory(folder)) {
      assumeTrue(
          wire.makeSpecial(folder.resolve("zero"), Tripwire.DEVICE),
          "needs root, to make a device");
      assertThatThrownBy(() -> top.place().resolve("zero").open(Place.Access.READ))
          .hasMessage("Not a regular file");
    }
  }

  @Test
  void aConversionMovesNothingInThroughALink() throws Exception {
    DeviceHome home = DeviceHome.under(folder.resolve("home"));
    Path target = folder.resolve("new");
    Path mine = Files.createFile(Files.createDirectory(folder.resolve("outside")).resolve("mine"));
    new Oracle(folder.resolve("old"), "secret").create(Scheme.SIV_GCM, 220);
    try (Conversion conversion = Conversion.plan(folder.resolve("old"), target, null, home)) {
      conversion.unlock(Keys.PASSWORD);
      conversion.create(Protection.SOFTWARE, Keys.PASSWORD, _ -> {});
      Path nursery = SafeFiles.list(target).getFirst();
      MoreFiles.deleteRecursively(nursery);
      Files.createSymbolicLink(nursery, mine.getParent());
      assertThatThrownBy(() -> conversion.run(Keys.PASSWORD, _ -> {}))
          .isInstanceOf(VaultException.class);
    }
    assertThat(mine).exists();
  }

  /** Returns all that is there, and the names that Coffer or a sync client may make. */
  private List<Path> fill() throws Exception {
    List<Path> places = new ArrayList<>();
    try (Tree tree = open()) {
      tree.mkdir("folder");
      tree.mkdir(LONG_NAME);
      tree.write("folder/" + LONG_NAME, Tree.random(10));
      tree.link("folder/link", "target");
      tree.write("file", Tree.random(40_000));
      tree.write("cut", Tree.random(10));
      Files.write(vault.resolve(tree.fs().locator().toStored("cut")), new byte[3]);
      Path top = vault.resolve(tree.fs().locator().toStored(""));
      places.add(Path.of(top + " (1)"));
      places.add(Path.of(top.getParent() + " (1)"));
    }
    try (Stream<Path> all = Files.walk(vault)) {
      places.addAll(all.skip(1).toList());
    }
    Stream.of(
            "quarantine",
            "requests",
            "roster (1)",
            "journal (1)",
            "masterkey (1).cryptomator",
            "d/~syncthing~coffer-1.tmp")
        .forEach(name -> places.add(vault.resolve(name)));
    return places;
  }

  private void reset(Snapshot whole) throws IOException {
    for (Path made : List.of(vault, outside, Path.of(vault + ".local"), folder.resolve("copy"))) {
      MoreFiles.deleteDirectoryContents(Files.createDirectories(made));
    }
    whole.restoreTo(vault);
  }

  private void plant(Plant plant, Path place, Tripwire wire) throws IOException {
    Path moved = outside.resolve("moved");
    if (Files.exists(place, NOFOLLOW_LINKS)) {
      Files.move(place, moved);
    } else {
      Files.createFile(Files.createDirectory(moved).resolve("~syncthing~coffer-2.tmp"));
    }
    if (plant == Plant.LINK) {
      Files.createSymbolicLink(place, moved);
    } else if (wire.makeSpecial(place, plant == Plant.FIFO ? Tripwire.FIFO : Tripwire.DEVICE)) {
      wire.watchOpening(place);
    } else {
      assertThat(plant).as("which takes root").isEqualTo(Plant.DEVICE);
    }
    wire.watchAll(outside);
  }

  /** Links for folders and FIFOs for files. Under {@code d/} the two modes run the same code. */
  private boolean isInShortForm(Case one, Mode mode) {
    boolean inData = one.place.startsWith(vault.resolve("d"));
    boolean isFile = Files.isRegularFile(one.place);
    return mode == Mode.SEALED
        ? one.plant == (isFile ? Plant.FIFO : Plant.LINK) && one.mounted == (inData && !isFile)
        : one.plant == Plant.FIFO && !one.mounted && isFile && !inData;
  }

  private boolean isKeyPlace(Path place) {
    return vault.relativize(place).toString().matches("roster|requests");
  }

  /** What the commands do outside {@code d/}. Each password takes a while to stretch. */
  private void manage(boolean withPasswords) {
    DeviceHome home = DeviceHome.under(folder.resolve("home"));
    attempt(() -> Vault.at(vault, home).checkEnrolled());
    if (keys.vault instanceof SealedVault sealed) {
      attempt(() -> sealed.devices().requests());
    }
    if (!withPasswords) {
      return;
    }
    attempt(() -> Vault.at(vault, home).changePassword(Keys.PASSWORD, Keys.PASSWORD));
    if (keys.vault instanceof SealedVault) {
      attempt(() -> Vault.at(vault, home).unlock(Keys.PASSWORD, true, _ -> {}).close());
      attempt(
          () ->
              ((SealedVault) Vault.at(vault, DeviceHome.under(folder.resolve("other"))))
                  .devices()
                  .request("other", Protection.SOFTWARE, Keys.PASSWORD));
    }
    if (LONG) {
      attempt(
          () -> {
            try (var conversion = Conversion.plan(vault, folder.resolve("copy"), null, home)) {
              conversion.unlock(Keys.PASSWORD);
              conversion.create(Protection.SOFTWARE, Keys.PASSWORD, _ -> {});
              conversion.run(Keys.PASSWORD, _ -> {});
            }
          });
    }
  }

  private static void use(Tree tree) throws IOException {
    try (tree) {
      CryptoFileSystem fs = tree.fs();
      for (String path :
          List.of("file", "folder", "folder/link", "folder/" + LONG_NAME, LONG_NAME)) {
        attempt(() -> tree.describe(path));
        attempt(() -> tree.list(path));
        attempt(() -> tree.find(path).node().setTimes(Timestamp.NOW, Timestamp.NOW));
        attempt(() -> tree.find(path).node().setMode(0700));
        attempt(() -> tree.overwrite(path, Tree.random(5)));
        attempt(() -> tree.mkdir(path + "/new"));
        attempt(() -> tree.write(path + "/new file", Tree.random(5)));
      }
      attempt(() -> tree.rename("file", "folder/file"));
      attempt(() -> tree.unlink("folder/link"));
      attempt(() -> new History(fs).restore(new History.Wish("", null, null, null), () -> {}));
      attempt(() -> Checker.run(fs, true, _ -> {}));
      if (fs.verifier().isPresent()) {
        attempt(() -> new Auditor(fs).trail(true, _ -> {}));
        attempt(() -> fs.verifier().orElseThrow().accept(""));
      }
      attempt(() -> tree.removeAll("folder"));
    }
  }

  private Tree open() throws IOException {
    return Tree.open(vault, keys.format, _ -> {});
  }

  private static void attempt(Executable step) {
    try {
      step.execute();
    } catch (IOException | VaultException _) {
      // Any step may be refused.
    } catch (Throwable bug) {
      throw new AssertionError(bug);
    }
  }
}
