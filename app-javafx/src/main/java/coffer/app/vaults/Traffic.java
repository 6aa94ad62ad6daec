package coffer.app.vaults;

import coffer.mount.MountStatus;
import java.util.ArrayList;
import java.util.List;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import org.jspecify.annotations.Nullable;

/** The last minute of a vault's reading and writing. */
public final class Traffic {
  /** Bytes per second. */
  public record Rate(double read, double written) {}

  public static final int SAMPLES = 61;

  /** About one a second, oldest first. */
  public final ObjectProperty<List<Rate>> rates = new SimpleObjectProperty<>(List.of());

  private @Nullable MountStatus last;
  private long lastNanos;

  void add(MountStatus status, long nanos) {
    double seconds = (nanos - lastNanos) / 1e9;
    if (last == null || last.pid() != status.pid()) {
      rates.set(List.of());
    } else if (seconds < 0.5) {
      return; // An extra look between two regular ones would bend the time axis.
    } else {
      List<Rate> next = new ArrayList<>(rates.get());
      if (next.size() == SAMPLES) {
        next.removeFirst();
      }
      next.add(
          new Rate(
              (status.bytesRead() - last.bytesRead()) / seconds,
              (status.bytesWritten() - last.bytesWritten()) / seconds));
      rates.set(next);
    }
    last = status;
    lastNanos = nanos;
  }
}
