package coffer.sgx;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.hash.Hashing;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

/** The fields of a record of format 2, once the enclave's rules have found it well-formed. */
record BoardFields(RosterRecord record) {
  private static final HexFormat HEX = HexFormat.of();

  private static final int VERSION = 1;
  private static final int AUTHOR = 2;
  private static final int TIME = 3;
  private static final int ADDED = 6;
  private static final int REVOKED = 7;
  private static final int EPOCH = 8;
  private static final int PINNED = 12;
  private static final int SUBJECT = 32;
  private static final int POLICY = 33;
  private static final int REQUEST = 34;
  private static final int ACCESS = 35;
  private static final int SETTING = 36;

  private static final int MEMBER_SIZE = 131;
  private static final int READER = 2;

  static boolean claimsFormat(RosterRecord record) {
    return record.values(VERSION).equals(List.of("0002")) && !record.values(SUBJECT).isEmpty();
  }

  /** Reads a record after its length. */
  static BoardFields next(RosterFields read) {
    return new BoardFields(new RosterRecord(RosterFields.take(read.in, read.in.getInt())));
  }

  /** Whether it claims to be one. */
  boolean isFounding() {
    return record.values(SUBJECT).contains("01");
  }

  Member.Act act() {
    return new Member.Act(one(AUTHOR).id(), one(TIME).time());
  }

  /** One that is not {@code live} changes nobody's membership. */
  RosterEntry entry(boolean live, boolean stands, Set<String> active) {
    return new RosterEntry(
        record,
        record.id(),
        act(),
        stands,
        record.values(ADDED).isEmpty() ? List.of() : List.of(added(active)),
        live ? record.values(REVOKED) : List.of(),
        record.values(PINNED),
        record.parents(),
        record.values(EPOCH));
  }

  Proposal.Change change() {
    return switch (one(SUBJECT).in.get()) {
      case 1, 2 -> new Proposal.SetBoard(policy());
      case 3 -> {
        Member device = added(Set.of());
        Request request =
            record.values(REQUEST).isEmpty()
                ? null
                : Request.of(one(REQUEST).in.array()).orElse(null);
        yield new Proposal.Enrol(device.id(), device.name(), isReader(), request);
      }
      case 4 -> new Proposal.Revoke(one(REVOKED).id());
      case 5 -> new Proposal.SetRole(one(ACCESS).id(), isReader());
      case 6 -> new Proposal.ReplaceRecoveryKey(added(Set.of()).id());
      default -> {
        RosterFields read = one(SETTING);
        String name =
            new String(RosterFields.take(read.in, Byte.toUnsignedInt(read.in.get())), US_ASCII);
        yield new Proposal.SetSetting(name, RosterFields.take(read.in, read.in.remaining()));
      }
    };
  }

  BoardPolicy policy() {
    RosterFields read = one(POLICY);
    int approvals = read.in.get();
    Set<String> members = new HashSet<>();
    Set<String> vetoes = new HashSet<>();
    while (read.in.hasRemaining()) {
      String member = read.id();
      members.add(member);
      if (read.flag()) {
        vetoes.add(member);
      }
    }
    return new BoardPolicy(approvals, members, vetoes);
  }

  private boolean isReader() {
    return one(ACCESS).in.get(Native.ID_SIZE) == READER;
  }

  private Member added(Set<String> active) {
    RosterFields read = one(ADDED);
    String id =
        Hashing.sha256()
            .newHasher()
            .putString("coffer/1 member id", US_ASCII)
            .putBytes(read.in.array(), 0, MEMBER_SIZE)
            .hash()
            .toString();
    Member.Role role = read.role();
    String signingKey = read.publicKey();
    read.in.position(MEMBER_SIZE);
    Member.State state = active.contains(id) ? Member.State.ACTIVE : Member.State.VOID;
    return new Member(id, role, read.rest(), state, act(), null, signingKey);
  }

  private RosterFields one(int tag) {
    return new RosterFields(HEX.parseHex(record.values(tag).getFirst()));
  }
}
