package coffer.heads;

import coffer.sgx.Board;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.witness.Guard;
import coffer.witness.Order;
import coffer.witness.Tokens;
import coffer.witness.Wire;
import coffer.witness.WitnessClient;
import coffer.witness.WitnessException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Under a board, the witness destroys a device's share only on the board's votes. */
public record Guards(Contact contact, Members members) {
  // More would not fit a request.
  private static final int MOST_BOARDS = 2;
  private static final int MOST_RECOVERY_KEYS = 8;

  /** Null without a board. */
  static @Nullable Guard of(Roster roster) {
    if (!(roster.board() instanceof Board board)) {
      return null;
    }
    return new Guard(
        board.policies().stream()
            .limit(MOST_BOARDS)
            .map(
                policy ->
                    new Guard.Quorum(
                        policy.approvals(),
                        names(roster, policy.members().stream().filter(roster::mayWrite).toList()),
                        names(roster, policy.vetoes())))
            .toList(),
        roster.active(Member.Role.RECOVERY_KEY).stream()
            .limit(MOST_RECOVERY_KEYS)
            .map(key -> Guard.name(key.signingKey()))
            .toList());
  }

  /**
   * With a vote to revoke that waits for others, so that the last of them ends the device's
   * unlocking at once. It counts only under the present board, lest an earlier one needed fewer.
   */
  public void voteToShut(Member device, Signer signer) throws WitnessException {
    send(Order.SHUT, device.signingKey()::equals, signer.member(), signer.sign(), signer);
  }

  /** After one signer has set the board: puts every lock under that. */
  public void handOver(Signer signer) throws WitnessException {
    send(Order.GUARD, _ -> true, signer.member(), signer.sign(), signer);
  }

  /** The same for a recovery key, which has no unlocked vault. */
  public void handOver(Member key, UnaryOperator<byte[]> sign) throws WitnessException {
    send(Order.GUARD, _ -> true, key, sign, null);
  }

  /** The revoked devices that could still unlock when the witness last answered. */
  public List<Member> stillOpen() {
    return contact.setting(members).stream()
        .flatMap(at -> Shutter.locksToShut(contact.file.read().peek(at), members).stream())
        .flatMap(key -> members.withKey(key).stream())
        .toList();
  }

  private void send(
      String action,
      Predicate<String> whose,
      Member by,
      UnaryOperator<byte[]> sign,
      @Nullable Signer signer)
      throws WitnessException {
    contact.ask(members, signer);
    if (!(contact.setting(members).orElse(null) instanceof Setting at)) {
      return;
    }
    Memory.Book book = contact.file.read().peek(at);
    WitnessClient client = at.client(WitnessClient.PATIENCE);
    for (Wire.LockState lock : book.locks) {
      String key = lock.member();
      if (!lock.shut() && whose.test(key) && members.withKey(key).isPresent()) {
        String vault = Tokens.address(Objects.requireNonNull(book.readToken));
        Wire.About about = client.info();
        Order order =
            new Order(action, vault, key, by.signingKey(), about.time(), of(members.roster()));
        try {
          client.shut(
              about.sealingKey(), new Wire.Shut(vault, key, Shutter.NO_TOKEN, order.sign(sign)));
        } catch (WitnessException e) {
          if (e.kind != WitnessException.Kind.NO_LOCK) { // Else it has no guard yet.
            throw e;
          }
        }
      }
    }
  }

  private static List<String> names(Roster roster, Collection<String> ids) {
    return ids.stream()
        .flatMap(id -> roster.member(id).stream())
        .map(member -> Guard.name(member.signingKey()))
        .toList();
  }
}
