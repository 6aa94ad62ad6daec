package coffer.index;

import coffer.sgx.internal.Messages;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** An index does not hold what was written to it. Its owner discards it, and builds it again. */
public final class DamagedIndex extends IOException {
  public DamagedIndex(@Nullable Throwable cause) {
    super(Messages.get("damaged"), cause);
  }
}
