package coffer.core.history;

import java.util.Comparator;

/** An event, and where it is in its log. */
record Logged(Position at, Event event) {
  /** The numbers of a file, of a frame in it, and of an event in that. It never changes. */
  record Position(long file, long frame, long event) implements Comparable<Position> {
    /** The file of the events that have yet to be written. */
    static final long WAITING = Long.MAX_VALUE;

    static final Position END = new Position(WAITING, 1, 0);

    private static final Comparator<Position> ORDER =
        Comparator.comparingLong(Position::file)
            .thenComparingLong(Position::frame)
            .thenComparingLong(Position::event);

    /** From three numbers of a row. */
    static Position of(long[] numbers, int from) {
      return new Position(numbers[from], numbers[from + 1], numbers[from + 2]);
    }

    @Override
    public int compareTo(Position other) {
      return ORDER.compare(this, other);
    }
  }
}
