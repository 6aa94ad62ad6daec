package coffer.mount;

import coffer.sgx.Password;
import coffer.vault.VaultException;

/** Asked only when a password is needed and all else is in order. The asker closes the result. */
public interface PasswordSource {
  Password get() throws VaultException;
}
