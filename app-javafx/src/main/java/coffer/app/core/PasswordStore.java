package coffer.app.core;

import coffer.sgx.Password;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.Optional;

/** Where the passwords that the user asked to have remembered are kept. Every call may block. */
public interface PasswordStore {
  boolean isAvailable();

  Optional<Password> find(Path vault) throws VaultException;

  void save(Path vault, Password password) throws VaultException;

  void forget(Path vault) throws VaultException;
}
