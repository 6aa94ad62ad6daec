package coffer.heads;

import coffer.fs.Alert;
import coffer.fs.Alert.Kind;
import coffer.sgx.Member;
import coffer.sgx.internal.Messages;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The alerts that come of a witness, in a user's words. */
final class Wording {

  private static final long YEAR_10000 = 253_402_300_799L;

  private Wording() {}

  static String time(long millis) {
    return Instant.ofEpochSecond(Math.clamp(millis / 1000, 0, YEAR_10000)).toString();
  }

  static @Nullable String timeOrNull(long millis) {
    return millis == 0 ? null : time(millis);
  }

  static Alert behind(Member device, long since, boolean wasUnlocked, boolean overdue) {
    return alert(
        overdue ? Kind.WITHHELD : Kind.BEHIND,
        Messages.get(
            wasUnlocked ? "behind.wasUnlocked" : overdue ? "behind.overdue" : "behind",
            device.label(),
            time(since)),
        Messages.get("behind.advice"));
  }

  static Alert rosterBehind(Member teller, long since, boolean overdue) {
    return alert(
        overdue ? Kind.WITHHELD : Kind.BEHIND,
        Messages.get("rosterBehind", teller.label(), time(since)),
        Messages.get("behind.advice"));
  }

  static Alert revocation(Member teller, boolean believed, long since) {
    return alert(
        Kind.AWAITING_REVOCATION,
        Messages.get(
            believed ? "revocationBehind" : "revocationContested", time(since), teller.label()),
        Messages.get(believed ? "revocationBehind.advice" : "revocationContested.advice"));
  }

  static Alert apart(Member device, long since) {
    return alert(
        Kind.FORKED,
        Messages.get("forked", device.label(), time(since)),
        Messages.get("forked.advice"));
  }

  static Alert twoVersions(Member device) {
    return alert(
        Kind.FORKED,
        Messages.get("signedTwice", device.label()),
        Messages.get("signedTwice.advice"));
  }

  static Alert cloned(long since) {
    return alert(Kind.CLONED, Messages.get("cloned", time(since)), Messages.get("cloned.advice"));
  }

  static Alert wentBack(long since) {
    return alert(
        Kind.WITNESS_WENT_BACK,
        Messages.get("wentBack", time(since)),
        Messages.get("wentBack.advice"));
  }

  static Alert otherKey(Setting at) {
    return alert(
        Kind.OTHER_WITNESS, Messages.get("otherKey", at.url()), Messages.get("otherKey.advice"));
  }

  static Alert notTheVaults(Setting given, Setting named) {
    return alert(
        Kind.OTHER_WITNESS,
        Messages.get("otherWitness", given.url(), named.url()),
        Messages.get("otherWitness.advice"));
  }

  static Alert noWitness(Setting at, String problem, long since) {
    return alert(
        Kind.NO_WITNESS,
        Messages.get("noWitness", time(since), at.url(), problem),
        Messages.get("noWitness.advice"));
  }

  /** It follows "the witness". */
  static String notShut(Member device) {
    return Messages.get("witness.notShut", device.label());
  }

  private static Alert alert(Kind kind, String problem, String advice) {
    return new Alert(kind, "/", "witness", problem, advice);
  }
}
