package coffer.vault;

import static coffer.fuzz.Target.SLOW;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.SharedHistory;
import coffer.fuzz.Target;
import coffer.heads.Setting;
import coffer.sgx.BoardPolicy;
import coffer.sgx.BoardSigner;
import coffer.sgx.CheapSlot;
import coffer.sgx.EnclaveException;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.Proposal;
import coffer.sgx.Protection;
import coffer.sgx.RecoverySigner;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.RosterSelection;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Proposals on their way to a voter's screen, and key files. The ECALL fuzzer counts the votes. */
public final class BoardTargets {
  private static final Password PASSWORD = new Password("secret");
  private static final HexFormat HEX = HexFormat.of();
  private static final String AUTHOR = "000200000020";
  private static final String SUBJECT = "002000000001";
  private static final int BODY_SIZE_AT = 8;

  private BoardTargets() {}

  public static List<Target> of(Path work) throws Exception {
    DeviceHome home = DeviceHome.under(work.resolve("home"));
    List<String> words = new ArrayList<>();
    SealedVault vault =
        SealedVault.create(
            work.resolve("vault"),
            home,
            Protection.SOFTWARE,
            PASSWORD,
            key -> words.addAll(key.words()));
    DeviceKeys keys = vault.keys().orElseThrow();
    CheapSlot.rewrite(keys.slotFile(), "secret");
    String self = keys.slot().memberId();
    BoardPolicy alone = new BoardPolicy(1, Set.of(self), Set.of(self));
    vault.decisions().setBoard(alone, PASSWORD);
    Path keyFile = work.resolve("key");
    vault.decisions().addKey("ci", keyFile, PASSWORD, _ -> {});

    Roster roster = vault.roster();
    Proposal enrolment = roster.board().proposals().getLast();
    Request request = ((Proposal.Enrol) enrolment.change()).request();
    BoardSigner signer = BoardSigner.of(keys.slot(), PASSWORD);
    Setting witness = new Setting("https://witness.example", "04" + "1".repeat(128), true);
    byte[] history = new SharedHistory.Setting(true, 30, 1 << 30, 400).encode();
    // The recovery key signs them instead, which has no vote.
    String author = roster.active(Member.Role.RECOVERY_KEY).getFirst().id();
    List<byte[]> bodies =
        Stream.of(
                enrolment.record(),
                signer.setBoard(roster, alone),
                signer.revoke(roster, request.memberId(), List.of(self)),
                signer.makeWriter(roster, request.memberId()),
                signer.set(roster, new Proposal.SetSetting(Setting.NAME, Setting.encode(witness))),
                signer.set(roster, new Proposal.SetSetting(SharedHistory.Setting.NAME, history)))
            .map(record -> body(record, self, author))
            .toList();
    RecoverySigner key = new RecoverySigner(author, words);
    return List.of(
        new Target(
            "proposal",
            4 * SLOW,
            bodies,
            input -> proposal(RosterRecord.of(key.sign(input).bytes()), roster)),
        new Target(
            "key-file",
            2 * SLOW,
            List.of(Files.readAllBytes(keyFile)),
            input -> {
              KeyFile.discard(KeyFile.open(new String(input, UTF_8), vault.path()).home());
              return true;
            }));
  }

  private static byte[] body(RosterRecord record, String author, String instead) {
    byte[] bytes = record.bytes();
    int start = BODY_SIZE_AT + Integer.BYTES;
    return HEX.parseHex(
        HEX.formatHex(bytes, start, start + ByteBuffer.wrap(bytes).getInt(BODY_SIZE_AT))
            .replace(AUTHOR + author, AUTHOR + instead)
            .replace(SUBJECT + "01", SUBJECT + "02")); // A founding would take no vote.
  }

  /** Accepted if it is listed. Whatever is listed can be put in words. */
  private static boolean proposal(Optional<RosterRecord> signed, Roster before) {
    List<RosterRecord> records = new ArrayList<>(before.records());
    signed.ifPresent(records::add);
    Roster roster;
    try {
      var _ = RosterSelection.after(before, records).obstacle();
      roster = Roster.verify(before.vaultId(), records);
    } catch (EnclaveException e) {
      assert e.status() == EnclaveException.Status.TOO_NEW : e;
      return false;
    }
    for (Proposal one : roster.board().proposals()) {
      assert !BoardText.changes(roster, one).isEmpty();
      assert !BoardText.needs(roster, one).isEmpty();
    }
    assert roster.board().settings().isEmpty();
    return signed.flatMap(record -> roster.board().proposal(record.id())).isPresent();
  }
}
