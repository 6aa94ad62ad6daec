package coffer.fs;

import coffer.sgx.Member;
import coffer.sgx.RecoverySigner;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import com.google.common.primitives.Shorts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;

/** Someone who has a vault's present recovery key, and signs roster records of their own making. */
final class Forger {
  private static final HexFormat HEX = HexFormat.of();

  private final RecoverySigner key;
  private final byte[] member;
  private final byte[] vaultId;
  private byte[] parent;
  private long count;

  Forger(Computer owner) throws Exception {
    Roster roster = owner.locked().devices().roster();
    member = HEX.parseHex(roster.active(Member.Role.RECOVERY_KEY).getFirst().id());
    vaultId = HEX.parseHex(roster.vaultId());
    parent = vaultId;
    key = new RecoverySigner(HEX.formatHex(member), owner.words);
  }

  /** A chain of records of nearly the largest size. */
  void pad(Path vault, int records) throws Exception {
    for (int i = 0; i < records; i++) {
      parent = sign(vault, parent, field(0xf000, new byte[65_000]));
    }
  }

  /** Records that each make another head, and that each claim another epoch. */
  void fork(Path vault, int records) throws Exception {
    for (int i = 0; i < records; i++) {
      sign(vault, vaultId, field(8, Bytes.concat(Longs.toByteArray(count), new byte[8])));
    }
  }

  /** One record that claims many epochs. */
  void claimEpochs(Path vault, int epochs) throws Exception {
    byte[] fields = {};
    for (long epoch = 0; epoch < epochs; epoch++) {
      fields = Bytes.concat(fields, field(8, Bytes.concat(Longs.toByteArray(epoch), new byte[8])));
    }
    sign(vault, vaultId, fields);
  }

  private byte[] sign(Path vault, byte[] after, byte[] more) throws Exception {
    byte[] body =
        Bytes.concat(
            field(1, new byte[] {0, 1}),
            field(2, member),
            field(3, Longs.toByteArray(count++)),
            field(4, vaultId),
            field(5, after),
            more);
    RosterRecord record = key.sign(body);
    Files.write(vault.resolve("roster/" + record.fileName()), record.bytes());
    return HEX.parseHex(record.id());
  }

  private static byte[] field(int tag, byte[] value) {
    return Bytes.concat(Shorts.toByteArray((short) tag), Ints.toByteArray(value.length), value);
  }
}
