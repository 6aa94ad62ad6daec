package coffer.sync;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.core.Replica;
import coffer.fs.Checker;
import coffer.fs.Tree;
import coffer.posix.Descriptor;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sync.local.Layout;
import coffer.sync.local.StateTable;
import coffer.sync.round.LocalSide;
import coffer.sync.round.Round;
import coffer.sync.round.Round.Scope;
import coffer.sync.round.Unlocked;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A computer with its own home and its own copy of a vault, which it syncs with a store. */
final class Machine implements AutoCloseable {
  private static final String PASSWORD = "secret";

  private interface Work {
    void run(Round round) throws IOException;
  }

  final Path vault;
  final DeviceHome home;
  final Path state;
  final Mode mode;
  final List<String> repairs = new ArrayList<>();
  Store store;
  Tree tree;
  Runnable onProgress = () -> {};

  private final List<String> words;
  private Unlocked unlocked;

  private Machine(Path folder, Mode mode, Store store, List<String> words) throws IOException {
    this.vault = Files.createDirectories(folder.resolve("vault"));
    this.home = DeviceHome.under(folder.resolve("home"));
    this.state = folder.resolve("state.db");
    this.mode = mode;
    this.store = store;
    this.words = words;
  }

  /** Makes a vault, and uploads it. */
  static Machine first(Path folder, Mode mode, Store store) throws Exception {
    Machine made = new Machine(folder, mode, store, new ArrayList<>());
    Password password = new Password(PASSWORD);
    if (mode == Mode.SEALED) {
      SealedVault.create(
          made.vault,
          made.home,
          Protection.SOFTWARE,
          password,
          key -> made.words.addAll(key.words()));
    } else {
      CryptomatorVault.create(made.vault, made.home, password, _ -> {});
    }
    made.sync();
    return made.unlock();
  }

  /** Clones the vault, and joins it. */
  Machine another(Path folder) throws Exception {
    Machine next = recovered(folder);
    if (mode == Mode.SEALED) {
      sync();
    }
    return next;
  }

  /** The same, while this one is away. */
  Machine recovered(Path folder) throws Exception {
    Machine next = new Machine(folder, mode, store, words);
    next.sync();
    if (Vault.at(next.vault, next.home) instanceof SealedVault sealed) {
      sealed.recover(
          RecoveryKey.parse(String.join(" ", words)),
          folder.getFileName().toString(),
          Protection.SOFTWARE,
          new Password(PASSWORD));
      next.sync();
    }
    return next.unlock();
  }

  void revoke(Machine other) throws Exception {
    var devices = ((SealedVault) Vault.at(vault, home)).devices();
    String id = new StoredMembers(other.home, other.vault).self().orElseThrow();
    devices.revoke(devices.revocable(id), new Password(PASSWORD));
  }

  Machine unlock() throws Exception {
    if (tree == null) {
      tree = new Tree(Vault.at(vault, home).unlock(new Password(PASSWORD), false, _ -> {}));
    }
    if (unlocked == null) {
      unlocked = new Unlocked(new Replica(tree.fs(), () -> {}));
      within(Scope.SEND, () -> {}, Round::checkWhatCameWhileLocked);
      tree.fs().rescan();
    }
    return this;
  }

  @Override
  public void close() throws IOException {
    withholdKeys();
    if (tree != null) {
      tree.close();
      tree = null;
    }
  }

  /** To sync it is locked from now on. That spares the next unlocking its password. */
  void withholdKeys() throws IOException {
    if (unlocked != null) {
      within(Scope.SEND, () -> {}, Round::collect);
      unlocked = null;
    }
  }

  boolean isLocked() {
    return unlocked == null;
  }

  /** One round, which has to leave nothing. */
  Ending sync() throws IOException {
    Ending ending = round(Scope.ASKED);
    assertThat(ending.message()).as("%s", vault).isNull();
    return ending;
  }

  Ending round(Scope scope) throws IOException {
    return round(scope, () -> {});
  }

  Ending round(Scope scope, Runnable step) throws IOException {
    Ending ending = within(scope, step, round -> round.run(Duration.ofHours(1)));
    if (unlocked != null) {
      tree.fs().rescan();
    }
    return ending;
  }

  String stored(String path) throws IOException {
    return tree.fs().locator().toStored(path);
  }

  /** All that sync carries, but for segments, which each computer prunes in its own time. */
  Map<String, Integer> storedFiles() throws IOException {
    Map<String, byte[]> all = new TreeMap<>();
    try (Stream<Path> files = Files.walk(vault)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        all.put(vault.relativize(file).toString(), Files.readAllBytes(file));
      }
    }
    return carried(all);
  }

  static Map<String, Integer> carried(Map<String, byte[]> files) {
    Map<String, Integer> all = new TreeMap<>();
    files.forEach((path, bytes) -> all.put(path, Arrays.hashCode(bytes)));
    all.keySet().removeIf(path -> Layout.kindOf(path) == null || path.startsWith("journal/"));
    return all;
  }

  void assertQuiet() throws IOException {
    assertThat(Checker.run(tree.fs(), false, _ -> {}).findings())
        .as("%s", vault)
        .filteredOn(item -> !item.kind().equals("conflict-copy"))
        .isEmpty();
    assertThat(tree.fs().alerts()).as("%s", vault).isEmpty();
  }

  private Ending within(Scope scope, Runnable step, Work work) throws IOException {
    try (StateTable table = new StateTable(state, true);
        Descriptor top = Descriptor.openDirectory(vault)) {
      if (!table.index.open() && unlocked != null) {
        unlocked.forgetAll();
      }
      LocalSide side =
          new LocalSide(vault, top.place(), mode, table, unlocked, _ -> onProgress.run());
      try {
        work.run(new Round(side, store.remote(step), new StoredMembers(home, vault), scope));
        return Ending.of(side.outcome());
      } catch (IOException e) {
        return Ending.of(side.outcome(), e, vault);
      } finally {
        side.outcome().repairs.forEach(one -> repairs.add(one.storedPath() + ": " + one.problem()));
      }
    }
  }
}
