package coffer.benchmark;

import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** How figures and tables are written. */
final class Markdown {
  static final String NONE = "\u2013";

  private Markdown() {}

  static String heading(List<String> cells) {
    return row(cells) + row(Collections.nCopies(cells.size(), "---"));
  }

  static String row(List<String> cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }

  static String figure(Measure measure, double value) {
    if (measure instanceof Row) {
      return decimals(value, value < 0.1 ? 3 : value < 10 ? 2 : 1);
    }
    return switch ((Gauge) measure) {
      case MOUNT_EMPTY, MOUNT_FILLED, UNMOUNT, IDLE -> decimals(value, 2);
      case VAULT_SIZE, STATE_SIZE, FINAL_STATE_SIZE -> decimals(value, 1);
      default -> decimals(value, 0);
    };
  }

  static String times(double ratio) {
    return decimals(ratio, 2) + "\u00d7";
  }

  private static String decimals(double value, int places) {
    return String.format(Locale.ROOT, "%,." + places + "f", value);
  }
}
