package coffer.journal;

/** What a stored version is, going by the records. */
public enum Verdict {
  /** It is that of a newest record. */
  CURRENT,
  /** A newer one is recorded, and has never been seen here. */
  PENDING,
  /** It has a block that no record knows. */
  UNCONFIRMED,
  /** It is another entry's, in the place of a version that has been seen here. */
  MISPLACED,
  /** Its blocks are all recorded, but were never recorded together. */
  MIXED,
  /** It has nothing new, and a block that this device has seen replaced. */
  STALE
}
