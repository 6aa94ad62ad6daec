package coffer.fs;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.audit.Bundle;
import coffer.convert.Conversion;
import coffer.core.Parts;
import coffer.posix.Owner;
import coffer.sgx.Protection;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.Oracle;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.cryptomator.cryptolib.api.CryptorProvider.Scheme;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Goes past the limits in docs/limits.md, in a JVM that has 48 MB. */
class LimitsTest {
  private static final long HUGE = 1L << 43;

  @Test
  void eachRefusalIsClearAndTakesLittleMemory(@TempDir Path folder) throws Exception {
    Path log = folder.resolve("output");
    Process child =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-Xmx48m",
                "-Dcoffer.long=" + Boolean.getBoolean("coffer.long"),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "-Djava.library.path=" + System.getProperty("java.library.path"),
                "-Djava.class.path=" + System.getProperty("java.class.path"),
                LimitsTest.class.getName(),
                folder.toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    assertThat(
            child.waitFor(10, TimeUnit.MINUTES)
                ? child.exitValue()
                : child.destroyForcibly().waitFor())
        .as(Files.readString(log))
        .isZero();
  }

  public static void main(String[] arguments) throws Exception {
    Path folder = Path.of(arguments[0]);
    try (Computer computer = Computer.first(folder.resolve("sealed"))) {
      sizes(computer);
      counts(computer);
      slot(computer);
    }
    cryptomator(folder);
    refused(() -> Bundle.parse("{\"roster\":[" + "\"\",".repeat(2_000_000)), "50,000 values");
    refused(() -> Bundle.parse("{\"x\":" + "[".repeat(1_000_000)), "not a bundle");
  }

  /** Only what is oversized is lost, and the rest opens. */
  private static void sizes(Computer computer) throws Exception {
    computer.tree.mkdir("folder");
    computer.tree.write("long ".repeat(40), Tree.random(5));
    computer.tree.write("file", Tree.random(5));
    computer.tree.write("hole", Tree.random(5));
    Path hole = computer.stored("hole");
    Path longName = computer.stored("long ".repeat(40)).resolveSibling("name.c9s");
    Path id = computer.vault.resolve(Parts.entry(computer.tree.find("folder")).payload().path());
    computer.close();
    Path segment = SafeFiles.list(computer.vault.resolve("journal")).getFirst();
    resize(Files.copy(segment, segment.resolveSibling("a.seg")), 500 << 20);
    resize(Files.copy(segment, segment.resolveSibling("b.seg")), HUGE);
    resize(computer.vault.resolve("vault.coffer"), HUGE);
    resize(computer.vault.resolve("roster/huge.rec"), HUGE);
    resize(longName, HUGE);
    resize(id, HUGE);
    resize(hole, HUGE);
    Tree tree = computer.unlock().tree;
    assertThat(tree.read("file")).isEqualTo(Tree.random(5));
    assertThat(tree.list("")).anyMatch(name -> name.startsWith("unnamed"));
    assertThatThrownBy(() -> tree.list("folder")).isInstanceOf(DamageException.class);
    assertThat(computer.survey()).contains("damaged /hole");
    assertThat(computer.verifier().chains().faults().toString())
        .contains("has been altered", "larger than 512 MiB");
    computer.close();
  }

  private static void counts(Computer computer) throws Exception {
    byte[] outline = "COFFER\1\20\0\0\0\0".getBytes(US_ASCII);
    Path flood =
        flood(
            computer, "roster", 4200, n -> ByteBuffer.allocate(16).put(outline).putInt(n).array());
    computer.unlock().tree.write("despite many", Tree.random(5));
    computer.close();
    MoreFiles.deleteRecursively(flood);
    flood(computer, "roster", 140, n -> ByteBuffer.allocate(65_536).put(outline).putInt(n).array());
    computer.unlock().tree.write("despite much", Tree.random(5));
    computer.close();
    MoreFiles.deleteRecursively(flood);
    flood(computer, "requests", 1001, _ -> new byte[0]);
    refused(() -> computer.locked().devices().requests(), "requests/ holds more than 1,000 files");
    flood(computer, "journal", 20_001, _ -> new byte[0]);
    refused(computer::unlock, "journal/ holds more than 20,000 files");
  }

  private static void slot(Computer computer) throws Exception {
    Path slot = SafeFiles.list(computer.home.resolve("data/vaults")).getFirst().resolve("slot");
    byte[] sound = Files.readAllBytes(slot);
    for (int costAt : new int[] {9, 13, 17}) {
      ByteBuffer bytes = ByteBuffer.wrap(sound.clone()).putInt(costAt, costAt == 9 ? 1 << 21 : 33);
      int end = sound.length - 32;
      Files.write(
          slot,
          bytes.put(end, Hashing.sha256().hashBytes(bytes.array(), 0, end).asBytes()).array());
      refused(() -> computer.locked().checkEnrolled(), "Upgrade Coffer");
    }
  }

  private static void cryptomator(Path folder) throws Exception {
    Path vault = folder.resolve("cryptomator");
    DeviceHome home = DeviceHome.under(folder.resolve("home"));
    new Oracle(vault, "secret").create(Scheme.SIV_GCM, 220);
    ThrowingCallable unlock = () -> Vault.at(vault, home).unlock(Keys.PASSWORD, true, _ -> {});
    if (Boolean.getBoolean("coffer.long")) {
      deepFolders(vault, home);
    }
    Path keyFile = vault.resolve("masterkey.cryptomator");
    String sound = Files.readString(keyFile);
    Files.writeString(keyFile, withCost(sound, 1 << 19, 8));
    refused(unlock, "more than 256 MiB");
    Files.writeString(keyFile, withCost(sound, 2, 1 << 20));
    refused(unlock, "blocks above 64");
    Files.writeString(keyFile, withCost(sound, 1 << 18, 8));
    refused(unlock, "not enough memory");
    Files.writeString(keyFile, "{\"x\":" + "[".repeat(60_000));
    refused(unlock, "unreadable");
    resize(keyFile, HUGE);
    refused(unlock, "larger than 64 KiB");
    String nested =
        Base64.getUrlEncoder().encodeToString(("{\"x\":" + "[".repeat(19_000)).getBytes(US_ASCII));
    Files.writeString(vault.resolve("vault.cryptomator"), nested + '.' + nested + ".AAAA");
    refused(unlock, "unreadable");
    resize(vault.resolve("vault.cryptomator"), HUGE);
    refused(unlock, "larger than 64 KiB");
  }

  private static void deepFolders(Path vault, DeviceHome home) throws Exception {
    try (CryptoFileSystem fs = Vault.at(vault, home).unlock(Keys.PASSWORD, false, _ -> {})) {
      Node node = fs.root();
      for (int depth = 0; depth < CryptoFileSystem.MAX_DEPTH + 2; depth++) {
        node =
            fs.namespace()
                .createDirectory(node, "d", 0700, new Owner(Owner.processUser(), 0))
                .node();
      }
      assertThatThrownBy(() -> new History(fs).list("")).hasMessageContaining("1000 folders deep");
    }
    try (var conversion = Conversion.plan(vault, vault.resolveSibling("copy"), Mode.SEALED, home)) {
      conversion.unlock(Keys.PASSWORD);
      conversion.create(Protection.SOFTWARE, Keys.PASSWORD, _ -> {});
      assertThat(conversion.run(Keys.PASSWORD, _ -> {}).toString()).contains("1000 folders deep");
    }
  }

  private static String withCost(String keyFile, int cost, int blockSize) {
    return keyFile
        .replaceFirst("(CostParam\": ?)\\d+", "$1 " + cost)
        .replaceFirst("(BlockSize\": ?)\\d+", "$1 " + blockSize);
  }

  /** In a sync client's copy of the folder, which counts too. */
  private static Path flood(Computer computer, String name, int count, IntFunction<byte[]> contents)
      throws IOException {
    Path copy = Files.createDirectory(computer.vault.resolve(name + " (1)"));
    for (int n = 0; n < count; n++) {
      Files.write(copy.resolve(n + ".seg"), contents.apply(n));
    }
    return copy;
  }

  /** With a hole, which takes no space. */
  private static void resize(Path path, long size) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.setLength(size);
    }
  }

  private static void refused(ThrowingCallable step, String why) {
    assertThatThrownBy(step).isInstanceOf(VaultException.class).hasMessageContaining(why);
  }
}
