package coffer.fs;

import org.jspecify.annotations.Nullable;

/** A name in one directory, in both its forms. */
public final class Name {
  private final String plain;

  /** What the entry is called in the vault. */
  final String stored;

  /** The encrypted name, if it is too long to be the stored one. */
  final @Nullable String unshortened;

  /** The conflict copy that shows under this name, if it is a derived one. */
  final @Nullable Entry copy;

  Name(String plain, String stored, @Nullable String unshortened) {
    this(plain, stored, unshortened, null);
  }

  private Name(String plain, String stored, @Nullable String unshortened, @Nullable Entry copy) {
    this.plain = plain;
    this.stored = stored;
    this.unshortened = unshortened;
    this.copy = copy;
  }

  /** Stands in for a long name that one device deleted while another changed its entry. */
  static Name lost(String stored) {
    return new Name("unnamed", stored, "");
  }

  boolean isLost() {
    return "".equals(unshortened);
  }

  Name ofCopy(String derived, Entry entry) {
    return new Name(derived, stored, unshortened, entry);
  }

  public String plain() {
    return plain;
  }
}
