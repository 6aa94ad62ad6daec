package coffer.fs;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A difference between a sealed vault and its journal, or a state of any vault that needs its user.
 * Programs depend on it, as JSON.
 *
 * @param path plain, from the top of the vault
 * @param problem what is there, what was expected, and who wrote that when; without a plain name
 * @param advice the way out
 * @param revokedDevice the id of the revoked device whose last work this is; else null
 */
public record Alert(
    Kind kind,
    String path,
    String storedPath,
    String problem,
    String advice,
    @Nullable String revokedDevice) {

  public Alert(Kind kind, String path, String storedPath, String problem, String advice) {
    this(kind, path, storedPath, problem, advice, null);
  }

  /** What kind of difference. */
  public enum Kind {
    /** An older version, or old blocks. */
    STALE,
    /** Not a version of this entry: another file's bytes, or a folder that leads elsewhere. */
    REPLACED,
    /** It was deleted, or was never written here. */
    UNEXPECTED,
    /** Cut short or altered. */
    DAMAGED,
    /** Gone with no record of a deletion. */
    MISSING,
    /** Another entry's version, as after a rename whose record has not arrived. It is served. */
    MISPLACED,
    /** Authentic and new, and its record has not arrived. It is served. */
    UNCONFIRMED,
    /** Its record is here and its data is not. Any older version that is whole is served. */
    PENDING,
    /** This device's own part of the journal is gone, as when the whole vault is put back. */
    ROLLED_BACK,
    /** A part of the journal is forged, or out of its place. */
    FORGED_JOURNAL,
    /** A part of the journal is gone or unreadable. */
    INCOMPLETE_JOURNAL,
    /** Two devices changed it at once, and sync has kept only one of the versions. */
    OVERWRITTEN,
    /** This device has been revoked. */
    REVOKED,
    /** No recovery key is active, so nothing is written. */
    NO_RECOVERY_KEY,
    /** The roster cannot be read, so nothing is written. */
    UNREADABLE_ROSTER,
    /** The vault's folder has been deleted or put in the trash, or its drive is gone. */
    FOLDER_GONE,
    /** The witness knows of changes that have not arrived. */
    BEHIND,
    /** The same, for longer than sync should take. */
    WITHHELD,
    /** The witness knows of a revocation that has not arrived, so nothing is written. */
    AWAITING_REVOCATION,
    /** Devices are being shown different histories. */
    FORKED,
    /** This device's keys have been used with another copy of its home folder. */
    CLONED,
    /** The witness has taken back what it said. */
    WITNESS_WENT_BACK,
    /** What answers for the witness has another key. */
    OTHER_WITNESS,
    /** The vault is strict, and its witness does not answer. */
    NO_WITNESS,
    /** New, with no writer's record, in a vault where a reader could have made it. */
    UNRECORDED;

    /** Whether sync is expected to end it. */
    public boolean isDelay() {
      return this == UNCONFIRMED || this == PENDING || this == BEHIND;
    }

    /** Whether it comes of the vault's witness, and so concerns no one file. */
    public boolean isOfWitness() {
      return switch (this) {
        case BEHIND,
            WITHHELD,
            AWAITING_REVOCATION,
            FORKED,
            CLONED,
            WITNESS_WENT_BACK,
            OTHER_WITNESS,
            NO_WITNESS ->
            true;
        default -> false;
      };
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }
}
