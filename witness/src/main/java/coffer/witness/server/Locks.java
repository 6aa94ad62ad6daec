package coffer.witness.server;

import coffer.witness.Crypto;
import coffer.witness.Guard;
import coffer.witness.Hex;
import coffer.witness.Order;
import coffer.witness.Tokens;
import coffer.witness.Wire;
import coffer.witness.WitnessException;
import coffer.witness.WitnessException.Kind;
import coffer.witness.store.Store;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Releases a device's share for the right verifier, and makes each wrong one cost time. */
record Locks(Store store, Members members, WitnessKey key, InstantSource clock) {
  static final String LOCK = "lock/";

  private static final int FREE_FAILURES = 4;
  private static final long FIRST_WAIT_SECONDS = 60;
  private static final long LONGEST_WAIT_SECONDS = 3600;

  /**
   * A lock in the store.
   *
   * @param seed of its shares; empty once it is shut
   * @param checks of the verifier, and during a change of password also of the next one
   * @param attempts sets each row apart from all earlier ones, so that no late swap can succeed
   * @param keepers null until its vault has a board
   */
  private record Row(
      String member,
      String id,
      Wire.Latch latch,
      String seed,
      List<String> checks,
      long attempts,
      int failures,
      long lastFailure,
      long lastUnlock,
      @Nullable Keepers keepers) {
    Row keptBy(Keepers next) {
      return new Row(
          member, id, latch, seed, checks, attempts + 1, failures, lastFailure, lastUnlock, next);
    }

    Row guardedBy(@Nullable Guard guard, long now) {
      return guard == null || (keepers != null && keepers.guard().equals(guard))
          ? this
          : keptBy(new Keepers(guard, now, Set.of()));
    }

    Row opened(List<String> kept, long now) {
      return new Row(member, id, latch, seed, kept, attempts + 1, 0, 0, now, keepers);
    }

    Row failed(long now) {
      return new Row(
          member, id, latch, seed, checks, attempts + 1, failures + 1, now, lastUnlock, keepers);
    }

    Row shut() {
      return new Row(member, id, latch, "", List.of(), attempts, failures, 0, lastUnlock, keepers);
    }

    Row renewed(Wire.Latch next) {
      return new Row(
          member, id, next, seed, checks, attempts + 1, failures, lastFailure, lastUnlock, keepers);
    }

    long secondsToWait(long now) {
      int doublings = Math.min(failures - FREE_FAILURES - 1, 10);
      long wait = Math.min(FIRST_WAIT_SECONDS << doublings, LONGEST_WAIT_SECONDS);
      return doublings < 0 ? 0 : Math.max(0, Math.ceilDiv(lastFailure - now, 1000) + wait);
    }
  }

  /**
   * A lock's guard.
   *
   * @param since no earlier order counts
   * @param votes the names of those who want it shut
   */
  private record Keepers(Guard guard, long since, Set<String> votes) {}

  static Wire.LockState stateOf(String stored) {
    Row row = Wire.JSON.fromJson(stored, Row.class);
    return new Wire.LockState(
        row.member,
        row.seed.isEmpty(),
        row.lastUnlock,
        row.failures,
        row.keepers == null ? row.latch.box() : "");
  }

  /**
   * A member gets one lock, once, so that nobody can replace it; and only before its first head, so
   * that nobody can make it seem to have one. Neither holds for its own signed order.
   */
  byte[] create(String vault, Wire.NewLock lock) throws WitnessException, IOException {
    if (lock.order() == null && store.get(Heads.keyOf(vault, lock.member())) != null) {
      throw new WitnessException(Kind.CONFLICT);
    }
    members.admit(vault, lock.member(), null);
    String seed = Hex.random(Crypto.HASH_SIZE);
    List<String> checks = List.of(check(seed, lock.verifier()));
    Row fresh =
        new Row(lock.member(), hidden(lock.id()), lock.latch(), seed, checks, 0, 0, 0, 0, null);
    String at = keyOf(vault, lock.member());
    String replaced = null;
    if (lock.order() instanceof Order.Signed signed) {
      Order order = signed.verify(vault, lock.member());
      if (!order.action().equals(Order.LOCK) || !order.by().equals(lock.member())) {
        throw new WitnessException(Kind.BAD_SIGNATURE);
      }
      fresh = fresh.guardedBy(order.guard(), order.time());
      replaced =
          store.get(at) instanceof String stored && yields(read(stored), fresh, order)
              ? stored
              : null;
    }
    if (store.swap(at, replaced, Wire.JSON.toJson(fresh))) {
      return share(seed, lock.verifier());
    }
    if (!Crypto.same(read(store.get(at)).id, fresh.id)) {
      throw new WitnessException(Kind.CONFLICT);
    }
    // The same call again, or a guess in its guise: either way it is counted.
    return open(new Wire.Unlock(vault, lock.member(), lock.id(), lock.verifier(), null));
  }

  /** Right or wrong, nothing is said until it is stored, so guesses at once gain nothing. */
  byte[] open(Wire.Unlock attempt) throws WitnessException, IOException {
    String at = keyOf(attempt.vault(), attempt.member());
    while (true) {
      String stored = store.get(at);
      Row row = read(stored);
      long now = clock.millis();
      if (!Crypto.same(row.id, hidden(attempt.id()))) {
        throw new WitnessException(Kind.NO_LOCK);
      }
      if (row.seed.isEmpty()) {
        throw new WitnessException(Kind.SHUT);
      }
      if (row.secondsToWait(now) > 0) {
        throw new WitnessException(Kind.THROTTLED, row.secondsToWait(now));
      }
      String check = check(row.seed, attempt.verifier());
      boolean right = row.checks.stream().anyMatch(known -> Crypto.same(known, check));
      String next = attempt.next();
      List<String> kept =
          next != null
              ? List.of(check, check(row.seed, next))
              : Crypto.same(row.checks.getFirst(), check) ? row.checks : List.of(check);
      Row after = right ? row.opened(kept, now).guardedBy(attempt.guard(), now) : row.failed(now);
      if (store.swap(at, stored, Wire.JSON.toJson(after))) {
        if (!right) {
          throw new WitnessException(Kind.WRONG_VERIFIER, after.secondsToWait(now));
        }
        return share(row.seed, next != null ? next : attempt.verifier());
      }
    }
  }

  void shut(Wire.Shut request) throws WitnessException, IOException {
    Order order =
        request.order() instanceof Order.Signed signed
            ? signed.verify(request.vault(), request.member())
            : null;
    change(
        keyOf(request.vault(), request.member()),
        request.token(),
        row ->
            row.keepers instanceof Keepers keepers
                ? obey(row, keepers, order)
                : obeyToken(row, order));
  }

  void renew(Wire.Renewal request) throws WitnessException, IOException {
    change(
        keyOf(request.vault(), request.member()),
        request.token(),
        row -> row.keepers != null ? row : row.renewed(request.latch()));
  }

  /** Under a guard the token means nothing, and it is for {@code change} to refuse. */
  private void change(String at, String token, UnaryOperator<Row> change)
      throws WitnessException, IOException {
    while (true) {
      String stored = store.get(at);
      Row row = read(stored);
      if (row.keepers == null && !Crypto.same(row.latch.shutBy(), Tokens.shutBy(token))) {
        throw new WitnessException(Kind.NO_LOCK);
      }
      Row after = change.apply(row);
      if (row.seed.isEmpty()
          || after.equals(row)
          || store.swap(at, stored, Wire.JSON.toJson(after))) {
        return;
      }
    }
  }

  private Row obeyToken(Row row, @Nullable Order order) {
    if (order == null || (order.action().equals(Order.SHUT) && order.guard() == null)) {
      return row.shut();
    }
    return order.action().equals(Order.GUARD) ? row.guardedBy(order.guard(), clock.millis()) : row;
  }

  private Row obey(Row row, Keepers keepers, @Nullable Order order) {
    if (order == null || order.time() < keepers.since) {
      return row;
    }
    Guard guard = keepers.guard;
    String name = Guard.name(order.by());
    if (order.action().equals(Order.GUARD)) {
      return guard.isMetBy(Set.of(name)) ? row.guardedBy(order.guard(), clock.millis()) : row;
    }
    if (!order.action().equals(Order.SHUT)
        || (order.guard() != null && !guard.equals(order.guard()))) {
      return row;
    }
    Set<String> votes = new TreeSet<>(keepers.votes);
    boolean counts = guard.hasSay(name) && votes.add(name);
    if (order.by().equals(row.member) || guard.isMetBy(votes)) {
      return row.shut();
    }
    return counts ? row.keptBy(new Keepers(guard, keepers.since, votes)) : row;
  }

  /** Not to a repeated call, and not to one that was overheard before this lock was made. */
  private static boolean yields(Row old, Row fresh, Order order) {
    return !Crypto.same(old.id, fresh.id)
        && (old.keepers == null || old.keepers.since <= order.time());
  }

  private static Row read(@Nullable String stored) throws WitnessException {
    if (stored == null) {
      throw new WitnessException(Kind.NO_LOCK);
    }
    return Wire.JSON.fromJson(stored, Row.class);
  }

  private static String keyOf(String vault, String member) {
    return Members.rowsOf(vault) + LOCK + Members.name(member);
  }

  private String hidden(String id) {
    return Hex.of(key.derive("lock id", id));
  }

  private String check(String seed, String verifier) {
    return Hex.of(key.derive("check", seed + verifier));
  }

  private byte[] share(String seed, String verifier) {
    return key.derive("share", seed + verifier);
  }
}
