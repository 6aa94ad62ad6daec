package coffer.heads;

import coffer.fs.Alert;
import coffer.fs.Alert.Kind;
import coffer.sgx.Member;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The alerts that come of a witness, in a user's words. */
final class Wording {
  private static final String SYNC =
      "Let the vault sync on both computers (`coffer sync`, if it is linked).";
  private static final String GIVE_UP = " If that is lost for good, `coffer accept` gives it up.";
  private static final long YEAR_10000 = 253_402_300_799L;

  private Wording() {}

  static String time(long millis) {
    return Instant.ofEpochSecond(Math.clamp(millis / 1000, 0, YEAR_10000)).toString();
  }

  static @Nullable String timeOrNull(long millis) {
    return millis == 0 ? null : time(millis);
  }

  static Alert behind(Member device, long since, boolean wasUnlocked, boolean overdue) {
    String cause =
        wasUnlocked
            ? "the vault was still unlocked there, so it may have slept or gone offline before it"
                + " had uploaded them"
            : overdue
                ? "it has not uploaded them, or the provider is withholding them"
                : "sync has yet to bring them";
    return alert(
        overdue ? Kind.WITHHELD : Kind.BEHIND,
        "changes of %s have been missing here since %s; %s"
            .formatted(device.label(), time(since), cause),
        SYNC + GIVE_UP);
  }

  static Alert rosterBehind(Member teller, long since, boolean overdue) {
    return alert(
        overdue ? Kind.WITHHELD : Kind.BEHIND,
        "a change of members or settings that %s has told of has been missing here since %s"
            .formatted(teller.label(), time(since)),
        SYNC + GIVE_UP);
  }

  static Alert revocation(Member teller, long since) {
    return alert(
        Kind.AWAITING_REVOCATION,
        "a revocation has been missing here since %s, as %s shows, so nothing is written until it arrives"
            .formatted(time(since), teller.label()),
        SYNC + " If it is lost for good, run `coffer accept` and revoke that member again.");
  }

  static Alert apart(Member device, long since) {
    return alert(
        Kind.FORKED,
        "this device and %s are being shown different histories: each lacks the other's changes, here since %s"
            .formatted(device.label(), time(since)),
        "Check that both sync with the same folder. If they do, the provider keeps them apart."
            + GIVE_UP);
  }

  static Alert twoVersions(Member device) {
    return alert(
        Kind.FORKED,
        "devices are being shown different histories: %s has signed two for one place in the journal"
            .formatted(device.label()),
        "Its keys may have been copied: revoke it, and run `coffer accept`.");
  }

  static Alert cloned(long since) {
    return alert(
        Kind.CLONED,
        "by %s this device's keys had been used with another copy of its home folder"
            .formatted(time(since)),
        "If you restored or cloned it, run `coffer accept`, and `coffer recover` on any clone. If"
            + " not, revoke this device from another.");
  }

  static Alert wentBack(long since) {
    return alert(
        Kind.WITNESS_WENT_BACK,
        "by %s the witness had gone back on what it said before, so it could be hiding changes"
            .formatted(time(since)),
        "If it was restored from a backup, let every device sync, and run `coffer accept` on"
            + " each.");
  }

  static Alert otherKey(Setting at) {
    return alert(
        Kind.OTHER_WITNESS,
        "what answers at %s has another key than this vault's witness".formatted(at.url()),
        "Ask whoever runs it. Only if its key has really changed, run `coffer witness set` with the"
            + " new --key.");
  }

  static Alert notTheVaults(Setting given, Setting named) {
    return alert(
        Kind.OTHER_WITNESS,
        "this device was told to go by the witness at %s, but the vault names another, at %s"
            .formatted(given.url(), named.url()),
        "Let the vault sync, and see `coffer witness show` on another member. If that has the"
            + " second, run `coffer witness set` with it here.");
  }

  static Alert noWitness(Setting at, String problem, long since) {
    return alert(
        Kind.NO_WITNESS,
        "the vault is strict, and since %s its witness at %s %s"
            .formatted(time(since), at.url(), problem),
        "Check the network and the witness. If it is gone for good, run `coffer witness off`.");
  }

  /** It follows "the witness". */
  static String notShut(Member device) {
    return ("still has the share of %s: shutting that out takes a change of members which has not"
            + " arrived, or a member has spoilt its lock (`coffer accept` then gives up)")
        .formatted(device.label());
  }

  private static Alert alert(Kind kind, String problem, String advice) {
    return new Alert(kind, "/", "witness", problem, advice);
  }
}
