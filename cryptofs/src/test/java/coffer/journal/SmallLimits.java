package coffer.journal;

/** Lowers the journal's limits, for readers and writers alike, until it is closed. */
public final class SmallLimits implements AutoCloseable {
  private final Limits real = Limits.current;

  private SmallLimits() {}

  public static SmallLimits of(int segment, int files, int rows) {
    SmallLimits lowered = new SmallLimits();
    Limits.current = new Limits(segment, files, rows);
    return lowered;
  }

  @Override
  public void close() {
    Limits.current = real;
  }
}
