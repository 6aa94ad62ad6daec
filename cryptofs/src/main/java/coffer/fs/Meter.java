package coffer.fs;

/** Follows long work on a whole vault. Calls are frequent, and may come from several threads. */
public interface Meter {
  /** How far the work is. The totals are zero while they are still being counted. */
  record Reading(long files, long totalFiles, long bytes, long totalBytes) {
    public static final Reading COUNTING = new Reading(0, 0, 0, 0);

    // Opening a file takes about as long as reading this much of it.
    private static final double FILE_COST = 64 << 10;

    public boolean isCounting() {
      return totalFiles == 0;
    }

    /** From 0 to 1. */
    public double fraction() {
      return isCounting()
          ? 0
          : Math.min(1, (bytes + files * FILE_COST) / (totalBytes + totalFiles * FILE_COST));
    }
  }

  /** May throw a {@link java.util.concurrent.CancellationException}, which ends the work. */
  void show(Reading reading);

  /** Something that the user should know, and that does not end the work. */
  default void warn(String problem) {}
}
