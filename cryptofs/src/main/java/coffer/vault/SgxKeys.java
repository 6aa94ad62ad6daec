package coffer.vault;

import coffer.sgx.EnclaveException;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.SealedCryptor;
import coffer.sgx.internal.Messages;
import coffer.vault.SealedVault.Enrolled;

/** An unlocked vault's keys in an SGX enclave, which loses them when the computer sleeps. */
public final class SgxKeys {
  private final SealedVault vault;
  private final String memberId;
  private final SealedCryptor cryptor;

  SgxKeys(SealedVault vault, String memberId, SealedCryptor cryptor) {
    this.vault = vault;
    this.memberId = memberId;
    this.cryptor = cryptor;
  }

  /** From now on, work that finds them lost waits for {@link #restore}, and does not fail. */
  public void waitWhenLost() {
    cryptor.waitWhenLost();
  }

  /** From now on it fails, as does that which waits. */
  public void failWhenLost() {
    cryptor.failWhenLost();
  }

  public boolean areLost() {
    return cryptor.isLost();
  }

  /** Takes all that unlocking does. Returns what guards them from now on. */
  public Protection restore(Password password) throws VaultException {
    Enrolled device = vault.enrolled(/* orRevoked= */ true);
    if (!device.slot().memberId().equals(memberId)) {
      throw new VaultException(Messages.get("device.newKeys"));
    }
    try (device) {
      device.slot().resume(password, cryptor);
      return device.slot().protection();
    } catch (EnclaveException e) {
      throw vault.errors.explain(e, password);
    }
  }
}
