package coffer.app.vaults;

import coffer.app.core.Strings;
import coffer.app.password.SecretBuffer;
import coffer.mount.PasswordSource;
import coffer.sgx.Password;
import coffer.vault.VaultException;
import javafx.beans.value.ObservableValue;

/** The password for work on a vault's contents, which only a locked vault needs. */
public final class Access implements AutoCloseable {
  /** What was typed, for one piece of work away from the UI thread. */
  public record Pass(Password typed) implements PasswordSource, AutoCloseable {
    @Override
    public Password get() throws VaultException {
      if (typed.isEmpty()) {
        throw new VaultException(Strings.get("unlock.empty"));
      }
      return new Password(typed.chars());
    }

    @Override
    public void close() {
      typed.close();
    }
  }

  /** For work that only the vault's own process is to do. */
  public static final PasswordSource WHILE_UNLOCKED =
      () -> {
        throw new VaultException(Strings.get("access.locked"));
      };

  public final SecretBuffer password = new SecretBuffer();
  public final ObservableValue<Boolean> isNeeded;

  public Access(VaultModel vault) {
    isNeeded = vault.state.map(_ -> vault.status().isEmpty());
  }

  /** Empties the field. */
  public Pass take() {
    return new Pass(password.take());
  }

  @Override
  public void close() {
    password.clear();
  }
}
