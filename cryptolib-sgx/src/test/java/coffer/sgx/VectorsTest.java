package coffer.sgx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.io.BaseEncoding;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import org.cryptomator.cryptolib.api.FileHeader;
import org.junit.jupiter.api.Test;

/** Each derivation lies on the way from one of these inputs to one of these results. */
class VectorsTest {
  private final Properties vectors = new Properties();
  private final List<RosterRecord> roster = new ArrayList<>();
  private final Password password;

  VectorsTest() throws IOException {
    try (var in = VectorsTest.class.getResourceAsStream("vectors.properties")) {
      vectors.load(in);
    }
    roster.add(RosterRecord.of(bytes("record.second")).orElseThrow());
    roster.add(RosterRecord.of(bytes("record.first")).orElseThrow());
    password = new Password(text("password"));
  }

  @Test
  void theRosterGivesItsMembersIds() {
    assertThat(Roster.verify(text("vault.id"), roster).members())
        .extracting(Member::id, Member::state, Member::name)
        .containsExactly(
            tuple(text("device.id"), Member.State.ACTIVE, "desk"),
            tuple(text("oldKey.id"), Member.State.REVOKED, ""),
            tuple(text("newKey.id"), Member.State.ACTIVE, ""));
  }

  @Test
  void thePasswordAndTheSlotOpenEverything() {
    assertOpensEverything(Slot.decode(bytes("slot")));
  }

  @Test
  void theNewWordsOpenEverythingAndTheOldAreKnownAsReplaced() throws Exception {
    RecoveryKey old = RecoveryKey.parse(text("oldKey.words"));
    assertThatThrownBy(() -> Slot.recover(Protection.SOFTWARE, password, "", old, roster))
        .hasMessage("REVOKED");

    RecoveryKey key = RecoveryKey.parse(text("newKey.words"));
    Slot.Enrolment device = Slot.recover(Protection.SOFTWARE, password, "", key, roster);
    roster.add(device.record());
    assertThat(device.vaultId()).isEqualTo(text("vault.id"));
    assertOpensEverything(device.slot());
  }

  @Test
  void aRequestGivesItsCodeAndNoChangedByteDoes() {
    Request request = Request.of(bytes("request")).orElseThrow();

    assertThat(request.code()).isEqualTo(text("request.code"));
    assertThat(request.memberId()).isEqualTo(text("request.member"));
    assertThat(request.vaultId()).isEqualTo(text("vault.id"));
    for (int i = 0; i < request.bytes().length; i++) {
      byte[] changed = request.bytes();
      changed[i] ^= 1;
      assertThat(Request.of(changed)).as("byte %d", i).isEmpty();
    }
  }

  private void assertOpensEverything(Slot slot) {
    try (SealedCryptor cryptor = slot.unlock(password, roster)) {
      cryptor.update(roster).ifPresent(roster::add);
      assertThat(cryptor.update(roster)).isEmpty();
      assertThat(cryptor.canWrite()).isTrue();
      assertOpens(cryptor, "old", FileKind.CONTENTS, 0);
      assertOpens(cryptor, "new", FileKind.LINK_TARGET, (1L << 32) + 5);
      var names = cryptor.fileNameCryptor();
      String id = text("directory.id");
      assertThat(names.hashDirectoryId(id)).isEqualTo(text("directory.hash"));
      assertThat(
              names.encryptFilename(
                  BaseEncoding.base64Url(), text("name.plain"), id.getBytes(UTF_8)))
          .isEqualTo(text("name.encrypted"));
    }
  }

  private void assertOpens(SealedCryptor cryptor, String file, FileKind kind, long index) {
    FileHeader header = cryptor.readHeader(ByteBuffer.wrap(bytes(file + ".header")), kind);
    ByteBuffer block = ByteBuffer.wrap(bytes(file + ".block"));
    ByteBuffer plain = cryptor.fileContentCryptor().decryptChunk(block, index, header, true);
    assertThat(UTF_8.decode(plain).toString()).isEqualTo(text(file + ".plain"));
    assertThat(cryptor.isCurrent(header))
        .as("an epoch in an unbound keyring, after a revocation")
        .isFalse();
  }

  private String text(String name) {
    return vectors.getProperty(name);
  }

  private byte[] bytes(String name) {
    return HexFormat.of().parseHex(text(name));
  }
}
