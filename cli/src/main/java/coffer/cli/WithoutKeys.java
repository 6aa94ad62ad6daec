package coffer.cli;

import coffer.fs.Alert;
import coffer.fs.SharedHistory;
import coffer.vault.BoardNotices;
import coffer.vault.Enrolment;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.util.List;
import java.util.Optional;

/**
 * What a sealed vault tells without its keys. Each answer is empty for a Cryptomator vault, and if
 * the roster cannot be read, which unlocking reports.
 */
final class WithoutKeys {
  private interface Question<T> {
    T ask(SealedVault vault) throws VaultException;
  }

  private WithoutKeys() {}

  static Optional<Enrolment> enrolment(Vault vault) {
    return ask(vault, known -> known.devices().enrolment());
  }

  static Optional<SharedHistory.State> sharedHistory(Vault vault) {
    return ask(vault, SealedVault::sharedHistory).flatMap(state -> state);
  }

  static List<Alert> alerts(Vault vault) {
    return ask(vault, SealedVault::alerts).orElse(List.of());
  }

  static List<BoardNotices.Notice> boardNotices(Vault vault) {
    return ask(vault, known -> known.decisions().notices().list()).orElse(List.of());
  }

  static boolean needsWitness(Vault vault) {
    return ask(vault, known -> known.witness().isRequired()).orElse(false);
  }

  private static <T> Optional<T> ask(Vault vault, Question<T> question) {
    try {
      return vault instanceof SealedVault sealed
          ? Optional.of(question.ask(sealed))
          : Optional.empty();
    } catch (VaultException _) {
      return Optional.empty();
    }
  }
}
