package coffer.app.vaults;

import coffer.sgx.Request;
import coffer.vault.Devices;
import coffer.vault.VaultException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Has this computer's TPM answer those who would approve its request. It blocks. */
final class Challenges {
  /** A chip may take many seconds to fail, and the app looks every second. */
  private static final Duration REST = Duration.ofMinutes(1);

  private static final Map<String, Instant> RESTING_UNTIL = new ConcurrentHashMap<>();

  private Challenges() {}

  static void answer(Devices devices, Request own) {
    if (Instant.now().isBefore(RESTING_UNTIL.getOrDefault(own.id(), Instant.MIN))) {
      return;
    }
    try {
      var _ = devices.attestations().answer(own);
    } catch (VaultException _) {
      // The approver is told that there is no answer, and of the command that says why.
      RESTING_UNTIL.put(own.id(), Instant.now().plus(REST));
    }
  }
}
