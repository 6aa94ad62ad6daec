package coffer.benchmark;

import java.util.Locale;

/** A line of the results. */
sealed interface Measure permits Row, Gauge {
  String name();

  String label();

  /** What options and saved results call it. */
  default String key() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
