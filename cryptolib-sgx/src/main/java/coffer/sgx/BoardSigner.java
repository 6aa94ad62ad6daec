package coffer.sgx;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.primitives.Bytes;
import java.io.ByteArrayOutputStream;
import java.time.Instant;
import java.util.Collection;
import java.util.HexFormat;

/**
 * Has the enclave sign the records of format 2. A change comes out as a proposal with its author's
 * vote, and so do those of {@link Slot} once there is a board. Every method fails with an {@link
 * EnclaveException}.
 */
public final class BoardSigner {
  private static final HexFormat HEX = HexFormat.of();

  // As in coffer_change.
  private static final byte SET_BOARD = 16;
  private static final byte APPROVE_READER = 17;
  private static final byte MAKE_READER = 18;
  private static final byte MAKE_WRITER = 19;
  private static final byte SET_SETTING = 20;
  private static final byte VOTE = 21;
  private static final byte REJECT = 22;
  private static final byte HAND_OUT = 23;

  private interface Call {
    RosterRecord sign(Collection<RosterRecord> roster, byte change, byte[] subject);
  }

  private final Call call;

  private BoardSigner(Call call) {
    this.call = call;
  }

  /** The caller keeps the password. */
  public static BoardSigner of(Slot slot, Password password) {
    return new BoardSigner(
        (roster, change, subject) -> slot.amend(password, roster, change, subject).record());
  }

  /** It can only set the board and hand out keys, in the enclave of that protection. */
  public static BoardSigner of(RecoveryKey key, Protection protection) {
    return new BoardSigner(
        (roster, change, subject) ->
            new RosterRecord(
                BoardNative.overrule(
                    protection.code,
                    key.bytes,
                    RosterRecord.join(roster),
                    change,
                    subject,
                    Instant.now().getEpochSecond())));
  }

  public RosterRecord setBoard(Roster roster, BoardPolicy policy) {
    ByteArrayOutputStream subject = new ByteArrayOutputStream();
    subject.write(policy.approvals());
    for (String member : policy.members()) {
      subject.writeBytes(HEX.parseHex(member));
      subject.write(policy.vetoes().contains(member) ? 1 : 0);
    }
    return call.sign(roster.records(), SET_BOARD, subject.toByteArray());
  }

  public RosterRecord enrol(Roster roster, Request request, boolean reader) {
    return call.sign(roster.records(), reader ? APPROVE_READER : Native.APPROVE, request.bytes());
  }

  /** {@code pinned} has the hashes of that member's journal segments which are still to count. */
  public RosterRecord revoke(Roster roster, String member, Collection<String> pinned) {
    return call.sign(roster.records(), Native.REVOKE, ids(member, pinned));
  }

  public RosterRecord makeReader(Roster roster, String member, Collection<String> pinned) {
    return call.sign(roster.records(), MAKE_READER, ids(member, pinned));
  }

  public RosterRecord makeWriter(Roster roster, String member) {
    return call.sign(roster.records(), MAKE_WRITER, HEX.parseHex(member));
  }

  /** The name has up to 128 characters of ASCII without spaces, and the value up to 32 KiB. */
  public RosterRecord set(Roster roster, Proposal.SetSetting setting) {
    byte[] name = setting.name().getBytes(US_ASCII);
    if (name.length > 0xFF) {
      throw new EnclaveException(EnclaveException.Status.BAD_ARGUMENT);
    }
    byte[] subject = Bytes.concat(new byte[] {(byte) name.length}, name, setting.value());
    return call.sign(roster.records(), SET_SETTING, subject);
  }

  public RosterRecord approve(Roster roster, Proposal proposal) {
    return call.sign(roster.records(), VOTE, proposal.record().bytes());
  }

  public RosterRecord reject(Roster roster, Proposal proposal) {
    return call.sign(roster.records(), REJECT, proposal.record().bytes());
  }

  /** Wraps all of the signer's keys to those whom the decisions make members, and to no other. */
  public RosterRecord handOut(Roster roster, Collection<String> pinned) {
    return call.sign(roster.records(), HAND_OUT, ids("", pinned));
  }

  private static byte[] ids(String first, Collection<String> rest) {
    return HEX.parseHex(first + String.join("", rest));
  }
}
