package coffer.index;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** An index does not hold what was written to it. Its owner discards it, and builds it again. */
public final class DamagedIndex extends IOException {
  public DamagedIndex(@Nullable Throwable cause) {
    super("an index in this device's data folder is damaged", cause);
  }
}
