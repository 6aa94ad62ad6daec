package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.core.Parts;
import coffer.vault.Mode;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CrashTest {
  private static final byte[] DATA = Tree.random(100_000);

  @TempDir private Path folder;

  @Test
  void everyOperationIsOldOrNewWhereverItStops() throws Exception {
    String counts = Faults.run(TornWrites.class, folder);
    System.out.print(counts);
    assertThat(counts).contains("sealed {CRASH=", "cryptomator {CRASH=");
  }

  @ParameterizedTest
  @EnumSource
  void mendsOnlyWhatThisDeviceWasWriting(Mode mode) throws Exception {
    try (Keys keys = new Keys(mode, folder)) {
      Path vault = keys.newVault(folder.resolve("vault"));
      Map<String, Path> stored = new HashMap<>();
      try (Tree tree = Tree.open(vault, keys.withoutJournal(), _ -> {})) {
        for (String name : List.of("just before", "arriving", "edited", "appended")) {
          tree.write(name, DATA);
          stored.put(name, vault.resolve(tree.fs().locator().toStored(name)));
        }
      }
      Tree tree = Tree.open(vault, keys.withoutJournal(), _ -> {});
      for (String name : List.of("edited", "appended")) {
        try (FileHandle file = tree.find(name).node().open(true, false)) {
          file.write(name.equals("edited") ? 0 : DATA.length, ByteBuffer.allocate(10));
        }
      }
      try (FileHandle file = tree.create("synced")) {
        file.write(0, ByteBuffer.wrap(DATA));
        file.sync(false);
      }
      stored.put("synced", vault.resolve(tree.fs().locator().toStored("synced")));
      byte[] whole = Files.readAllBytes(stored.get("arriving"));
      Files.delete(stored.get("arriving"));
      Files.write(stored.get("arriving"), whole);
      Parts.tree(tree.fs()).storage.crashSafety.keepAll();
      tree.close();
      Map<String, byte[]> broken = new HashMap<>();
      for (String name : stored.keySet()) {
        cut(stored.get(name));
        broken.put(name, Files.readAllBytes(stored.get(name)));
      }

      LocalState local = LocalState.toRead(Path.of(vault + ".local"));
      try (Tree reading =
          new Tree(CryptoFileSystem.open(vault, keys.withoutJournal(), local, true, _ -> {}))) {
        assertThatThrownBy(() -> reading.read("appended"))
            .hasMessageContaining("the next unlock for writing mends it");
      }
      try (Tree next = Tree.open(vault, keys.withoutJournal(), _ -> {})) {
        assertThat(next.read("appended")).isEqualTo(DATA);
        for (String name : List.of("just before", "arriving", "edited", "synced")) {
          assertThat(stored.get(name)).as(name).hasBinaryContent(broken.get(name));
          assertThatThrownBy(() -> next.read(name)).isInstanceOf(DamageException.class);
        }
      }
    }
  }

  private static void cut(Path stored) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(stored.toFile(), "rw")) {
      file.setLength(file.length() - 500);
    }
  }
}
