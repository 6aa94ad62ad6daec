package coffer.fs;

import java.io.IOException;

/** Something in the vault is not what its keys wrote. The message never holds a plain name. */
public final class DamageException extends IOException {
  private final String storedPath;

  DamageException(String storedPath, String problem) {
    super(problem);
    this.storedPath = storedPath;
  }

  /** Relative to the vault's folder. */
  public String storedPath() {
    return storedPath;
  }
}
