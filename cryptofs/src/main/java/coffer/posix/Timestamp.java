package coffer.posix;

/** A {@code timespec}; its range is wider than an {@code Instant}'s. */
public record Timestamp(long seconds, long nanos) {
  /** In {@link Place#setTimes}: the current time. */
  public static final Timestamp NOW = new Timestamp(0, (1L << 30) - 1);

  /** In {@link Place#setTimes}: leave this time as it is. */
  public static final Timestamp KEEP = new Timestamp(0, (1L << 30) - 2);

  @Override // Spelled out, since a record's own are slow under the quick compiler.
  public boolean equals(Object other) {
    return other instanceof Timestamp time && seconds == time.seconds && nanos == time.nanos;
  }

  @Override
  public int hashCode() {
    return 31 * Long.hashCode(seconds) + Long.hashCode(nanos);
  }
}
