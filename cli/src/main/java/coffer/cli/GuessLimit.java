package coffer.cli;

import coffer.sgx.Protection;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import java.util.Optional;

/** Tells the owner of a new TPM secret whether the chip counts wrong passwords. */
final class GuessLimit {
  private GuessLimit() {}

  static void say(Vault vault) {
    if (vault instanceof SealedVault sealed
        && sealed.protection().equals(Optional.of(Protection.TPM))) {
      Coffer.say(
          sealed.limitsGuesses()
              ? "The TPM counts wrong passwords. After 64 in a row, this device needs the recovery"
                  + " key, as does any earlier backup of its keys."
              : "This TPM does NOT limit password guesses: it has an owner password, no room for a"
                  + " counter, or is too old for one.");
    }
  }
}
