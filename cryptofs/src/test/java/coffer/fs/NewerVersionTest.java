package coffer.fs;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.core.Parts;
import coffer.core.content.Buffers;
import coffer.journal.Envelope;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import coffer.vault.Decisions;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.cryptomator.cryptolib.api.FileHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a later Coffer has written is left exactly as it is. */
class NewerVersionTest {
  @TempDir Path folder;

  @Test
  void eachVersionedPartStopsAnUnlockingBeforeAnythingIsWritten() throws Exception {
    try (Computer computer = Computer.first(folder)) {
      computer.tree.write("file", Tree.random(10));
      byte[] segment = segmentForNewerReaders(Parts.tree(computer.tree.fs()).storage.format);
      computer.close();
      Path keys = SafeFiles.list(computer.home.resolve("data/vaults")).getFirst();
      Path local = SafeFiles.list(keys.resolve("copies")).getFirst();
      String recordName = Hashing.sha256().hashBytes(newer(16)) + ".rec";
      Map<Path, byte[]> parts = new LinkedHashMap<>();
      parts.put(computer.vault.resolve("vault.coffer"), "{\"format\": 2}".getBytes(US_ASCII));
      parts.put(computer.vault.resolve("roster").resolve(recordName), newer(16));
      parts.put(computer.vault.resolve("journal/envelope.seg"), newer(20));
      parts.put(computer.vault.resolve("journal/body.seg"), segment);
      parts.put(keys.resolve("slot"), newer(17));
      parts.put(local.resolve("undo/0000000000000007"), newer(19));
      parts.put(local.resolve("ledger"), newer(21));
      parts.put(local.resolve("history/log/0000000000000007"), newer(22));
      parts.put(local.resolve("history/settings"), "coffer history 2\n".getBytes(US_ASCII));
      Snapshot sound = Snapshot.of(folder);
      for (var part : parts.entrySet()) {
        Snapshot.put(part.getKey(), part.getValue());
        Snapshot before = Snapshot.of(folder);
        assertThatThrownBy(computer::unlock, "%s", part.getKey())
            .isInstanceOf(VaultException.class)
            .hasMessageEndingWith("has a newer format than this Coffer reads. Upgrade Coffer.");
        assertThat(Snapshot.of(folder)).as("%s", part.getKey()).isEqualTo(before);
        Files.delete(part.getKey());
        ByteBuffer old = sound.files().get(folder.relativize(part.getKey()).toString());
        if (old != null) {
          Snapshot.put(part.getKey(), Snapshot.bytes(old));
        }
      }
      assertThat(computer.unlock().tree.read("file")).isEqualTo(Tree.random(10));
    }
  }

  @Test
  void underABoardNoMemberAlonePassesTheVaultOffAsTooNew() throws Exception {
    try (Computer a = Computer.first(folder.resolve("a"));
        Computer b = a.another(folder.resolve("b"))) {
      a.tree.write("file", Tree.random(10));
      Decisions board = a.locked().decisions();
      board.setBoard(board.policy(List.of(a.id()), 1, List.of()), Computer.PASSWORD);
      b.take(a);
      b.awaitRoster();
      byte[] segment = segmentForNewerReaders(Parts.tree(b.tree.fs()).storage.format);
      String recordName = Hashing.sha256().hashBytes(newer(16)) + ".rec";
      Snapshot.put(a.vault.resolve("vault.coffer"), "{\"format\": 3}".getBytes(US_ASCII));
      Snapshot.put(a.vault.resolve("roster").resolve(recordName), newer(16));
      Snapshot.put(a.vault.resolve("journal/envelope.seg"), newer(20));
      Snapshot.put(a.vault.resolve("journal/body.seg"), segment);

      a.unlock().tree.write("before", Tree.random(11));
      a.revoke(b);
      a.unlock().tree.write("after", Tree.random(12));
      try (Computer later = a.another(folder.resolve("later"))) {
        assertThat(later.tree.read("file")).isEqualTo(Tree.random(10));
        assertThat(later.tree.read("before")).isEqualTo(Tree.random(11));
        assertThat(later.tree.read("after")).isEqualTo(Tree.random(12));
      }
    }
  }

  @Test
  void aDamagedVersionNumberLocksNobodyOutAndANewerFileIsNotRepaired() throws Exception {
    try (Computer computer = Computer.first(folder)) {
      computer.tree.write("file", Tree.random(10));
      Path file = computer.stored("file");
      computer.close();
      raiseVersion(SafeFiles.list(computer.vault.resolve("roster")).getFirst());
      raiseVersion(SafeFiles.list(computer.vault.resolve("journal")).getFirst());
      byte[] newer = raiseVersion(file);
      Tree tree = computer.unlock().tree;
      assertThatThrownBy(() -> tree.read("file")).isInstanceOf(DamageException.class);
      assertThat(Checker.run(tree.fs(), true, _ -> {}).findings())
          .anyMatch(finding -> finding.problem().contains("newer Coffer"));
      assertThat(file).hasBinaryContent(newer);
    }
  }

  private static byte[] raiseVersion(Path file) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[6] = 2;
    Snapshot.put(file, bytes);
    return bytes;
  }

  private static byte[] newer(int kind) {
    return ("COFFER\2" + (char) kind + "laid out in some other way".repeat(20)).getBytes(US_ASCII);
  }

  /** Rightly sealed and signed, with 2 as the lowest version that can read it. */
  private static byte[] segmentForNewerReaders(Format format) {
    BatchCryptor cryptor = format.cryptor();
    FileHeader header = cryptor.newHeader(FileKind.JOURNAL);
    ByteBuffer sealed = Buffers.stored().put(cryptor.fileHeaderCryptor().encryptHeader(header));
    cryptor.seal(
        header, 0, Buffers.plain().put(new byte[] {0, 1, 0, 0, 0, 2, 0, 2}).flip(), true, sealed);
    byte[] body = Snapshot.bytes(sealed.flip());
    Envelope unsigned =
        new Envelope(
            format.notary().roster().vaultId(),
            format.notary().memberId(),
            UUID.randomUUID(),
            1,
            "0".repeat(64),
            Hashing.sha256().hashBytes(body).toString(),
            false,
            "");
    byte[] signature = format.notary().sign(HexFormat.of().parseHex(unsigned.hash()));
    return Bytes.concat(
        ByteBuffer.wrap(unsigned.encode()).put(Envelope.SIZE - 64, signature).array(), body);
  }
}
