package coffer.heads;

import coffer.core.content.Boxes;
import coffer.heads.Memory.Book;
import coffer.sgx.EnclaveException;
import coffer.sgx.Member;
import coffer.witness.Crypto;
import coffer.witness.Guard;
import coffer.witness.Hex;
import coffer.witness.Order;
import coffer.witness.Tokens;
import coffer.witness.Wire;
import coffer.witness.WitnessClient;
import coffer.witness.WitnessException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Shuts the locks of revoked devices, and keeps revoked members from shutting any. The token that
 * shuts a lock comes from its box, which is sealed like a file, and is replaced like one when its
 * epoch is retired.
 */
record Shutter(WitnessClient client, Setting at, Signer signer) {
  /** Or a witness could hand in a file as a box, and test guesses at its contents. */
  private static final String LABEL = Hex.of(Crypto.message("box"));

  /** For a lock that has a guard, and so takes none. */
  static final String NO_TOKEN = Hex.of(new byte[Crypto.HASH_SIZE]);

  /** Returns why a revoked device's lock stays open, if one does. */
  Optional<String> tend(Book book, Members members) throws WitnessException {
    if (Guards.of(members.roster()) instanceof Guard guard) {
      vote(book, members, guard);
      return Optional.empty();
    }
    Optional<String> problem = Optional.empty();
    List<String> toShut = locksToShut(book, members);
    for (Wire.LockState lock : book.locks) {
      if (toShut.contains(lock.member())) {
        if (shut(lock)) {
          book.locks = book.locks.stream().filter(other -> !other.equals(lock)).toList();
        } else if (!book.givenUpLocks.contains(lock.member())) {
          problem = Optional.of(Wording.notShut(members.withKey(lock.member()).orElseThrow()));
        }
      } else if (!lock.shut() && members.self().isActive()) {
        renew(lock);
      }
    }
    return problem;
  }

  /** A revoked member can revoke the others, and that must not cost them their shares. */
  static List<String> locksToShut(Book book, Members members) {
    List<Member> revoked =
        book.locks.stream()
            .filter(lock -> !lock.shut() && members.self().isActive())
            .flatMap(lock -> members.withKey(lock.member()).stream())
            .filter(member -> !member.isActive())
            .toList();
    Set<String> out = revoked.isEmpty() ? Set.of() : members.roster().shutOut(); // It is slow.
    return revoked.stream().filter(one -> out.contains(one.id())).map(Member::signingKey).toList();
  }

  /** False if this device has no token for it. */
  boolean shut(Wire.LockState lock) throws WitnessException {
    return order(lock, Order.SHUT, null);
  }

  /** With the token, if the lock still has one. False if neither that nor a signature counts. */
  boolean order(Wire.LockState lock, String action, @Nullable Guard guard) throws WitnessException {
    try {
      Wire.About about = client.info();
      Order.Signed order =
          signer.order(action, signer.address(at), lock.member(), about.time(), guard);
      client.shut(
          about.sealingKey(),
          new Wire.Shut(signer.address(at), lock.member(), token(lock).orElse(NO_TOKEN), order));
      return true;
    } catch (WitnessException e) {
      requireWrongToken(e);
      return false;
    }
  }

  /** For the lock of the member with this key, under a current epoch. */
  Wire.Latch newLatch(String member) {
    String value = Hex.random(Crypto.HASH_SIZE);
    return new Wire.Latch(
        Tokens.shutBy(signer.shutToken(at, member, value)),
        Hex.of(boxes().seal(Hex.bytes(LABEL + value))));
  }

  /** One vote need not be enough, so the witness has to say what has come of it. */
  private void vote(Book book, Members members, Guard guard) throws WitnessException {
    List<String> toShut = locksToShut(book, members);
    for (Wire.LockState lock : book.locks) {
      if (toShut.contains(lock.member())) {
        var _ = shut(lock);
      } else if (!lock.shut() && !lock.box().isEmpty() && members.self().isActive()) {
        var _ = order(lock, Order.GUARD, guard); // It is from before the board.
      }
    }
    if (!toShut.isEmpty()) {
      book.locks = client.heads(signer.readToken(at)).locks();
    }
  }

  private void renew(Wire.LockState lock) throws WitnessException {
    if (!(token(lock).orElse(null) instanceof String token)
        || boxes().isCurrent(Hex.bytes(lock.box()))) {
      return;
    }
    try {
      Wire.Renewal renewal =
          new Wire.Renewal(signer.address(at), lock.member(), token, newLatch(lock.member()));
      client.renew(client.info().sealingKey(), renewal);
    } catch (EnclaveException _) {
      // No epoch is current. The record that makes one is told of too, and that comes here again.
    } catch (WitnessException e) {
      requireWrongToken(e); // Another device has been quicker.
    }
  }

  /** Empty if the box is of an epoch that has not arrived, or is none. */
  Optional<String> token(Wire.LockState lock) {
    return Optional.of(lock.box())
        .filter(box -> Hex.is(box, box.length() / 2))
        .flatMap(box -> boxes().open(Hex.bytes(box)))
        .map(Hex::of)
        .filter(plain -> plain.startsWith(LABEL))
        .map(plain -> signer.shutToken(at, lock.member(), plain.substring(LABEL.length())));
  }

  private Boxes boxes() {
    return new Boxes(signer.vault());
  }

  private static void requireWrongToken(WitnessException e) throws WitnessException {
    if (e.kind != WitnessException.Kind.NO_LOCK) {
      throw e;
    }
  }
}
