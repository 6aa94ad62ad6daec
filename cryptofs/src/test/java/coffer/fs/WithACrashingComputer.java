package coffer.fs;

import coffer.core.Parts;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A second computer, {@code b}, that is writing and will lose its last records. */
abstract class WithACrashingComputer extends WithOneComputer {
  Computer b;
  Snapshot homeBefore;
  Snapshot vaultBefore;

  @BeforeEach
  void startWriting() throws Exception {
    a.tree.write("renamed", ONE);
    a.tree.write("edited", ONE);
    b = a.another(folder.resolve("b"));
    b.tree.describe();
    b.close();
    unlockForCrash();
    b.tree.write("own", ONE);
  }

  @AfterEach
  void lockTheSecond() throws IOException {
    b.close();
  }

  /** In place, so that both sides keep the file's id. */
  static void edit(Computer computer, int size) throws IOException {
    try (FileHandle file = computer.tree.find("edited").node().open(true, false)) {
      file.write(0, ByteBuffer.wrap(Tree.random(size)));
    }
  }

  /** As a client does that carries times, and removes nothing before its record has come. */
  void deliverData() throws IOException {
    for (var file : a.snapshot().files().entrySet()) {
      if (file.getKey().startsWith("d/") && isNew(file)) {
        deliver(b.vault.resolve(file.getKey()), Snapshot.bytes(file.getValue()));
      }
    }
  }

  static void deliver(Path place, byte[] bytes) throws IOException {
    Snapshot.put(place, bytes);
    Files.setLastModifiedTime(place, FileTime.from(Instant.now().minusSeconds(5)));
  }

  /** Leaves the data and the undo log, and no record. */
  void crash() throws Exception {
    b.close();
    Map<String, ByteBuffer> home = new TreeMap<>(Snapshot.of(b.home).files());
    home.keySet().removeIf(path -> !path.contains("/undo/"));
    home.putAll(homeBefore.files());
    new Snapshot(home).restoreTo(b.home);
    Map<String, ByteBuffer> vault = new TreeMap<>(b.snapshot().files());
    vault.entrySet().removeIf(file -> !file.getKey().startsWith("d/") && isNew(file));
    b.restore(new Snapshot(vault));
    b.unlock();
  }

  /** Unlocks. A crash takes all records from here on. */
  void unlockForCrash() throws Exception {
    homeBefore = Snapshot.of(b.home);
    vaultBefore = b.snapshot();
    Parts.tree(b.unlock().tree.fs()).storage.crashSafety.keepAll();
  }

  /** The same while it is unlocked, right after a checkpoint. */
  void loseRecordsFromHere() throws IOException {
    vaultBefore = b.snapshot();
    homeBefore = Snapshot.of(b.home);
    Parts.tree(b.tree.fs()).storage.crashSafety.keepAll();
  }

  boolean isNew(Map.Entry<String, ByteBuffer> file) {
    return !file.getValue().equals(vaultBefore.files().get(file.getKey()));
  }
}
