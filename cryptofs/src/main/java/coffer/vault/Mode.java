package coffer.vault;

import java.util.Locale;

/** The two kinds of vault. */
public enum Mode {
  SEALED,
  CRYPTOMATOR;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
