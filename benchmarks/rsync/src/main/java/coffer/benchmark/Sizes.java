package coffer.benchmark;

/** How much work there is. Everything follows from these three, in proportion. */
record Sizes(int mebibytes, int files, int operations) {
  /** How many times as large the scale mode's second size is. */
  static final int SCALE = 10;

  private static final long BLOCK = 4096;

  Sizes times(int factor) {
    return new Sizes(mebibytes * factor, files * factor, operations * factor);
  }

  long fileBytes() {
    return (long) mebibytes << 20;
  }

  long appendedBytes() {
    return fileBytes() / 4;
  }

  long randomBytes() {
    return operations * BLOCK;
  }

  long syncedBytes() {
    return operations / 10 * BLOCK;
  }

  int filesInOneFolder() {
    return files * 5 / 8;
  }
}
