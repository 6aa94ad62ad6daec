package coffer.witness.server;

import coffer.witness.Crypto;
import coffer.witness.Hex;
import coffer.witness.Tokens;
import coffer.witness.Wire;
import coffer.witness.WitnessException;
import coffer.witness.WitnessException.Kind;
import coffer.witness.store.Store;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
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
      long lastUnlock) {
    Row opened(List<String> kept, long now) {
      return new Row(member, id, latch, seed, kept, attempts + 1, 0, 0, now);
    }

    Row failed(long now) {
      return new Row(member, id, latch, seed, checks, attempts + 1, failures + 1, now, lastUnlock);
    }

    Row shut() {
      return new Row(member, id, latch, "", List.of(), attempts, failures, 0, lastUnlock);
    }

    Row renewed(Wire.Latch next) {
      return new Row(
          member, id, next, seed, checks, attempts + 1, failures, lastFailure, lastUnlock);
    }

    long secondsToWait(long now) {
      int doublings = Math.min(failures - FREE_FAILURES - 1, 10);
      long wait = Math.min(FIRST_WAIT_SECONDS << doublings, LONGEST_WAIT_SECONDS);
      return doublings < 0 ? 0 : Math.max(0, Math.ceilDiv(lastFailure - now, 1000) + wait);
    }
  }

  static Wire.LockState stateOf(String stored) {
    Row row = Wire.JSON.fromJson(stored, Row.class);
    return new Wire.LockState(
        row.member, row.seed.isEmpty(), row.lastUnlock, row.failures, row.latch.box());
  }

  /**
   * A member gets one lock, once, so that nobody can replace it; and only before its first head, so
   * that nobody can make it seem to have one.
   */
  byte[] create(String vault, Wire.NewLock lock) throws WitnessException, IOException {
    if (store.get(Heads.keyOf(vault, lock.member())) != null) {
      throw new WitnessException(Kind.CONFLICT);
    }
    members.admit(vault, lock.member(), null);
    String seed = Hex.random(Crypto.HASH_SIZE);
    List<String> checks = List.of(check(seed, lock.verifier()));
    Row fresh = new Row(lock.member(), hidden(lock.id()), lock.latch(), seed, checks, 0, 0, 0, 0);
    String at = keyOf(vault, lock.member());
    if (store.swap(at, null, Wire.JSON.toJson(fresh))) {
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
      Row after = right ? row.opened(kept, now) : row.failed(now);
      if (store.swap(at, stored, Wire.JSON.toJson(after))) {
        if (!right) {
          throw new WitnessException(Kind.WRONG_VERIFIER, after.secondsToWait(now));
        }
        return share(row.seed, next != null ? next : attempt.verifier());
      }
    }
  }

  void shut(Wire.Shut request) throws WitnessException, IOException {
    change(keyOf(request.vault(), request.member()), request.token(), Row::shut);
  }

  void renew(Wire.Renewal request) throws WitnessException, IOException {
    change(
        keyOf(request.vault(), request.member()),
        request.token(),
        row -> row.renewed(request.latch()));
  }

  private void change(String at, String token, UnaryOperator<Row> change)
      throws WitnessException, IOException {
    while (true) {
      String stored = store.get(at);
      Row row = read(stored);
      if (!Crypto.same(row.latch.shutBy(), Tokens.shutBy(token))) {
        throw new WitnessException(Kind.NO_LOCK);
      }
      if (row.seed.isEmpty() || store.swap(at, stored, Wire.JSON.toJson(change.apply(row)))) {
        return;
      }
    }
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
