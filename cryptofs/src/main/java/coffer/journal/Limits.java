package coffer.journal;

/**
 * The most that every release reads, and so the most that may be written.
 *
 * @param segment the bytes in one segment's file
 * @param files in the journal's folder and its copies
 * @param rows of the ledger that may wait in memory; this one is no part of the format
 */
record Limits(int segment, int files, int rows) {
  static final int LARGEST_ARRAY = Integer.MAX_VALUE - 8;

  /** Only tests change it, to reach a limit with a small vault. */
  static volatile Limits current = new Limits(512 << 20, 20_000, 16_384);
}
