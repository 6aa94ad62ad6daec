package coffer.fs;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import coffer.core.Parts;
import coffer.heads.TestWitness;
import coffer.sgx.CheapSlot;
import coffer.sgx.Protection;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A desktop and a laptop, both locked and in step, and a witness that their vault can be given. */
abstract class WithAWitness {
  static final byte[] BYTES = Tree.random(100);

  @TempDir Path folder;
  TestWitness witness;
  Computer desktop;
  Computer laptop;
  private final List<Computer> all = new ArrayList<>();

  @BeforeEach
  void twoComputers() throws Exception {
    witness = new TestWitness(folder.resolve("witness"));
    desktop = Computer.first(folder.resolve("desktop"));
    all.add(desktop);
    desktop.close();
    laptop = copyOf(desktop, "laptop");
    laptop
        .locked()
        .recover(desktop.recoveryKey(), "laptop", Protection.SOFTWARE, Computer.PASSWORD);
    desktop.pull(laptop);
    String slot = "data/vaults/" + desktop.locked().devices().roster().vaultId() + "/slot";
    for (Computer computer : all) {
      CheapSlot.rewrite(computer.home.resolve(slot), "secret");
    }
  }

  @AfterEach
  void stop() throws IOException {
    try (var _ = witness) {
      for (Computer computer : all) {
        computer.close();
      }
    }
  }

  void setWitness(boolean strict) throws Exception {
    desktop.locked().witness().set(witness.address(), strict, null, Computer.PASSWORD);
    laptop.pull(desktop);
  }

  /** With no keys yet. */
  Computer copyOf(Computer other, String name) throws IOException {
    Computer made = new Computer(folder.resolve(name));
    made.pull(other);
    all.add(made);
    return made;
  }

  /** As built-in sync does first. */
  static void takeRoster(Computer to, Computer from) throws IOException {
    Map<String, ByteBuffer> files = new TreeMap<>(from.snapshot().files());
    files.keySet().removeIf(path -> !path.startsWith("roster"));
    files.putAll(to.snapshot().files());
    to.restore(new Snapshot(files));
  }

  static void write(Computer on, String file) throws Exception {
    on.unlock().tree.write(file, BYTES);
    on.close();
  }

  /** As a status does: it asks, and then goes by the unlocked vault if there is one. */
  static WitnessState state(Computer of) throws Exception {
    WitnessState keyless = of.locked().witness().state(true).orElseThrow();
    return of.tree == null ? keyless : of.tree.fs().witness().orElseThrow();
  }

  static List<Alert.Kind> alerts(Computer of) throws Exception {
    return state(of).alerts().stream().map(Alert::kind).toList();
  }

  static void accept(Computer on) throws Exception {
    on.close();
    on.tree = new Tree(on.locked().unlockToMend(Computer.PASSWORD, false, _ -> {}));
    on.verifier().accept("/");
  }

  static void assertRefused(Reason reason, String words, ThrowingCallable call) {
    assertThatExceptionOfType(VaultException.class)
        .isThrownBy(call)
        .withMessageContaining(words)
        .matches(e -> e.reason() == reason, reason.toString());
  }

  static boolean mayWrite(Computer on) {
    try {
      Parts.tree(on.tree.fs()).requireWritable();
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  static void await(Callable<Boolean> condition) throws Exception {
    for (int tries = 0; !condition.call(); tries++) {
      if (tries == 600) {
        throw new AssertionError("That did not come about.");
      }
      Thread.sleep(200);
    }
  }
}
