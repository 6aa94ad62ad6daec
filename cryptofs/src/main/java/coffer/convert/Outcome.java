package coffer.convert;

import java.util.List;

/**
 * What a conversion or an import that ran to its end has put in the vault.
 *
 * @param files files and links that are verified to be there, from this run or an earlier one
 * @param written how many of them this run had to write
 */
public record Outcome(long files, long bytes, long written, List<Note> notes) {
  /** The ways in which the copy and its source can still differ. */
  public enum Kind {
    /** Not copied. The detail is the damage. */
    DAMAGED,
    /** Not copied. The detail is the system's reason. */
    UNREADABLE,
    /** Not as the journal has it, and copied only if it reads. The detail is the difference. */
    DISPUTED,
    /** Its name would collide in the new vault, or is too long. The detail is its name there. */
    RENAMED,
    /** Its name is not UTF-8, which the new vault needs. The detail is its name there. */
    RESPELLED,
    /** Something else was in its place in the new vault. The detail is that one's name now. */
    KEPT_BOTH,
    /** Removed from the source since an earlier run, or added to the new vault. */
    ONLY_IN_NEW,
    /** The new vault's disk does not hold its mode or its time. Noted for the first one only. */
    ATTRIBUTES_LOST,
    /** Copied without extended attributes. The detail names them, and says why. */
    EXTENDED_LOST,
    /** Copied as a file of its own. The detail is the path that it is a hard link of. */
    LINK_LOST,
    /** The vault had the same, with another mode, time or attributes, and keeps those. */
    ALREADY_THERE
  }

  /** One difference, by its plain path from the top of the source. */
  public record Note(Kind kind, String path, String detail) {}

  public long count(Kind kind) {
    return notes.stream().filter(note -> note.kind == kind).count();
  }

  public boolean isComplete() {
    return count(Kind.DAMAGED) + count(Kind.DISPUTED) + count(Kind.UNREADABLE) == 0;
  }
}
