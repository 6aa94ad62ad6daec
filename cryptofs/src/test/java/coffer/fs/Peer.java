package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.core.Parts;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** One of several devices, with its own home and its own unlocked copy of a vault. */
record Peer(Path vault, Tree tree, List<DamageException> reported) implements AutoCloseable {
  /** Makes a vault, and that many enrolled devices whose copies are alike. */
  static List<Peer> group(Path folder, Mode mode, int count) throws Exception {
    Password password = new Password("secret");
    Path origin = folder.resolve("origin");
    List<String> words = new ArrayList<>();
    if (mode == Mode.SEALED) {
      SealedVault.create(
          origin, home(folder, 0), Protection.SOFTWARE, password, key -> words.addAll(key.words()));
      for (int i = 1; i < count; i++) {
        ((SealedVault) Vault.at(origin, home(folder, i)))
            .recover(RecoveryKey.parse(String.join(" ", words)), Protection.SOFTWARE, password);
      }
    } else {
      CryptomatorVault.create(origin, home(folder, 0), password, _ -> {});
    }
    Snapshot made = Snapshot.of(origin);
    MoreFiles.deleteRecursively(origin); // Or each device would take its own for a backup.
    List<Peer> peers = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Path vault = Files.createDirectory(folder.resolve("vault" + i));
      made.restoreTo(vault);
      List<DamageException> reported = new CopyOnWriteArrayList<>();
      Tree tree = new Tree(Vault.at(vault, home(folder, i)).unlock(password, false, reported::add));
      peers.add(new Peer(vault, tree, reported));
    }
    return peers;
  }

  /** Deletes everything as a user would, and then what clients have left. Nothing goes back. */
  static void startAfresh(List<Peer> peers) throws IOException {
    Peer first = peers.getFirst();
    for (String name : first.tree.list("")) {
      first.tree.removeAll(name);
    }
    Path top = first.stored("");
    Map<String, ByteBuffer> files = new TreeMap<>();
    for (Peer peer : peers.reversed()) {
      files.putAll(peer.snapshot().files());
    }
    ByteBuffer id = files.get(first.vault.relativize(top.resolve("dirid.c9r")).toString());
    files.keySet().removeIf(path -> path.startsWith("d/"));
    files.put(Parts.tree(first.tree.fs()).root.directory().regular().path() + "/dirid.c9r", id);
    for (Peer peer : peers) {
      new Snapshot(files).restoreTo(peer.vault);
      peer.tree.fs().rescan();
      peer.tree.fs().flush();
    }
  }

  /** Makes another device's {@code d/} like ours, and adds our other files to its own. */
  void sendTo(Peer other) throws IOException {
    Map<String, ByteBuffer> files = other.snapshot().files();
    files.keySet().removeIf(path -> path.startsWith("d/"));
    files.putAll(snapshot().files());
    new Snapshot(files).restoreTo(other.vault);
    other.tree.fs().rescan();
  }

  /** With all its changes recorded. */
  Snapshot snapshot() throws IOException {
    return Snapshot.settled(tree.fs(), vault);
  }

  /** Only a journal can tell a long name that one device deleted while another changed its file. */
  void assertQuiet(Mode mode) throws IOException {
    assertThat(Checker.run(tree.fs(), false, _ -> {}).findings())
        .filteredOn(item -> mode == Mode.SEALED || !item.kind().equals("damaged-name"))
        .filteredOn(item -> !item.kind().equals("conflict-copy"))
        .isEmpty();
    assertThat(tree.fs().alerts()).isEmpty();
  }

  Path stored(String plainPath) throws IOException {
    return vault.resolve(tree.fs().locator().toStored(plainPath));
  }

  @Override
  public void close() throws IOException {
    tree.close();
  }

  private static DeviceHome home(Path folder, int index) {
    return DeviceHome.under(folder.resolve("home" + index));
  }
}
