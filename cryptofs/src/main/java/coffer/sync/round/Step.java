package coffer.sync.round;

/** What to do with one stored path. */
enum Step {
  /** Both sides have the same. */
  AGREE,
  /** Put the remote's file here. */
  TAKE,
  /** The same for what has been lost or spoilt here. */
  FETCH_BACK,
  REMOVE_HERE,
  SEND,
  /** The same over what the remote has lost, put back or spoilt; and report that. */
  REPAIR,
  /** Send ours over what a cut upload has left, and keep that aside. */
  REPLACE_PART,
  REMOVE_THERE,
  /** Keep a copy of the remote's file, before it is replaced or removed. */
  KEEP_THEIRS,
  /** Keep both: ours becomes a conflict copy. */
  YIELD_NAME,
  /** Keep both: the remote's becomes a conflict copy, since nothing vouches for it. */
  KEEP_NAME,
  /** Another computer has yet to finish. */
  WAIT,
  /** Nothing, and nothing is wrong that is not told of elsewhere. */
  LEAVE,
  NEEDS_KEYS,
  REFUSE,
  BROKEN
}
