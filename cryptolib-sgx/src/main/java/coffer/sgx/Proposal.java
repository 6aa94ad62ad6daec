package coffer.sgx;

import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One change that was put to a vault's board. Ids are in hex.
 *
 * @param approvals the members whose signature on it counts, with or without a vote
 * @param undoes the decisions that rest on the vote of a member that this one would revoke
 */
public record Proposal(
    String id,
    Member.Act act,
    Change change,
    State state,
    Set<String> approvals,
    Set<String> rejections,
    List<String> undoes,
    RosterRecord record) {
  static Proposal dropped(RosterRecord record, Member.Act act, Change change) {
    return new Proposal(
        record.id(), act, change, State.DROPPED, Set.of(act.by()), Set.of(), List.of(), record);
  }

  /** How it stands. */
  public enum State {
    OPEN,
    DECIDED,
    /** Its author has withdrawn it, or too few are left who could approve. */
    REJECTED,
    /** A decision has overtaken it, or its author is out. */
    LAPSED,
    /** It had its votes, but the founding of the present board did not know of it. */
    DROPPED
  }

  /** What it changes. */
  public sealed interface Change {}

  /** Sets the board. */
  public record SetBoard(BoardPolicy policy) implements Change {}

  /**
   * Lets a device in.
   *
   * @param request null if the recovery key did so
   */
  public record Enrol(String member, String name, boolean reader, @Nullable Request request)
      implements Change {}

  /** Shuts a device out. */
  public record Revoke(String member) implements Change {}

  /** Makes a device a reader or a writer. */
  public record SetRole(String member, boolean reader) implements Change {}

  /** Puts the recovery key with this id in the place of those that its author knew. */
  public record ReplaceRecoveryKey(String member) implements Change {}

  /** Sets something that all devices share. The provider can read both name and value. */
  public record SetSetting(String name, String hex) implements Change {
    public SetSetting(String name, byte[] value) {
      this(name, HexFormat.of().formatHex(value));
    }

    public byte[] value() {
      return HexFormat.of().parseHex(hex);
    }
  }
}
