package coffer.fs;

import org.jspecify.annotations.Nullable;

/** A name in one directory, in both its forms. */
public final class Name {
  private final String plain;

  /** What the entry is called in the vault. */
  final String stored;

  /** The encrypted name, if it is too long to be the stored one. */
  final @Nullable String unshortened;

  Name(String plain, String stored, @Nullable String unshortened) {
    this.plain = plain;
    this.stored = stored;
    this.unshortened = unshortened;
  }

  public String plain() {
    return plain;
  }
}
