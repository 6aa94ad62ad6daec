package coffer.sync.round;

import coffer.sgx.Roster;
import java.util.Optional;

/** What a vault's folder and this device's home say without a key. Each call reads them anew. */
public interface Members {
  /** Empty for a Cryptomator vault, and while the roster cannot be read. */
  Optional<Roster> roster();

  /** This device's member id, if it has keys for the vault. */
  Optional<String> self();

  /** Whether a crash has left files that only an unlocking can mend. */
  boolean isUnsettled();
}
