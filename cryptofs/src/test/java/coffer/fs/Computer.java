package coffer.fs;

import coffer.core.history.HistoryClock;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.vault.DeviceHome;
import coffer.vault.Devices;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** A device with its own home and copy of a sealed vault, which it locks and unlocks. */
final class Computer implements AutoCloseable {
  static final Password PASSWORD = new Password("secret");

  final Path home;
  final List<DamageException> reported = new CopyOnWriteArrayList<>();
  Path vault;
  Tree tree;

  final List<String> words = new ArrayList<>();

  Computer(Path folder) throws IOException {
    home = folder.resolve("home");
    vault = Files.createDirectories(folder.resolve("vault"));
  }

  static Computer first(Path folder) throws Exception {
    Computer made = new Computer(folder);
    SealedVault.create(
        made.vault,
        DeviceHome.under(made.home),
        Protection.SOFTWARE,
        PASSWORD,
        key -> made.words.addAll(key.words()));
    return made.unlock();
  }

  Computer another(Path folder) throws Exception {
    Computer next = new Computer(folder);
    next.pull(this);
    next.locked()
        .recover(recoveryKey(), folder.getFileName().toString(), Protection.SOFTWARE, PASSWORD);
    pull(next);
    return next.unlock();
  }

  RecoveryKey recoveryKey() throws Exception {
    return RecoveryKey.parse(String.join(" ", words));
  }

  void replaceRecoveryKey() throws Exception {
    words.clear();
    locked().devices().replaceRecoveryKey(PASSWORD, key -> words.addAll(key.words()));
  }

  String id() throws Exception {
    return locked().devices().self().orElseThrow();
  }

  void revoke(Computer other) throws Exception {
    Devices devices = locked().devices();
    devices.revoke(devices.revocable(other.id()), PASSWORD);
  }

  /** Adds and replaces files, and removes none. */
  void take(Computer from) throws IOException {
    Map<String, ByteBuffer> files = new TreeMap<>(snapshot().files());
    files.putAll(from.snapshot().files());
    restore(new Snapshot(files));
  }

  /** Outwaits the time for which an unlocked vault goes by the roster as it was. */
  void awaitRoster() throws InterruptedException {
    Thread.sleep(60);
  }

  SealedVault locked() throws Exception {
    return (SealedVault) Vault.at(vault, DeviceHome.under(home));
  }

  Computer unlock() throws Exception {
    close();
    tree = new Tree(locked().unlock(PASSWORD, false, reported::add));
    return this;
  }

  /** The vault's files, with all changes recorded. */
  Snapshot snapshot() throws IOException {
    return tree == null ? Snapshot.of(vault) : Snapshot.settled(tree.fs(), vault);
  }

  /** Makes this copy like the other's. */
  void pull(Computer from) throws IOException {
    restore(from.snapshot());
  }

  void restore(Snapshot snapshot) throws IOException {
    synchronized (tree == null ? this : new HistoryClock(tree.fs()).pause()) {
      snapshot.restoreTo(vault);
    }
    if (tree != null) {
      tree.fs().rescan();
    }
  }

  Path stored(String path) throws IOException {
    return vault.resolve(tree.fs().locator().toStored(path));
  }

  byte[] storedBytes(String path) throws IOException {
    return Files.readAllBytes(stored(path));
  }

  History history() {
    return new History(tree.fs());
  }

  SharedHistory shared() {
    return SharedHistory.of(tree.fs()).orElseThrow();
  }

  List<String> notices() throws IOException {
    return shared().state().notices().stream().map(SharedHistory.Notice::problem).toList();
  }

  /** A time that no record shares, since those have only milliseconds. */
  long moment() throws Exception {
    var _ = snapshot();
    Thread.sleep(2);
    long time = new HistoryClock(tree.fs()).now();
    Thread.sleep(2);
    return time;
  }

  /** The sizes of the vault's pieces. */
  long sharedBytes() throws IOException {
    return snapshot().files().entrySet().stream()
        .filter(file -> file.getKey().endsWith(".piece"))
        .mapToLong(file -> file.getValue().remaining())
        .sum();
  }

  Verifier verifier() {
    return tree.fs().verifier().orElseThrow();
  }

  /** What a status shows, each as its kind and its path. */
  List<String> alerts() throws IOException {
    return tree.fs().alerts().stream().map(alert -> alert.kind() + " " + alert.path()).toList();
  }

  /** What a check finds, likewise. */
  List<String> check() throws IOException {
    return Checker.run(tree.fs(), false, _ -> {}).findings().stream()
        .map(item -> item.kind() + " " + item.path())
        .toList();
  }

  /** Each as its kind and its path. */
  List<String> survey() throws IOException {
    return verifier().survey().stream().map(alert -> alert.kind() + " " + alert.path()).toList();
  }

  @Override
  public void close() throws IOException {
    if (tree != null) {
      tree.close();
      tree = null;
    }
  }
}
