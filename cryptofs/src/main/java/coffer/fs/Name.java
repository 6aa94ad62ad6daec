package coffer.fs;

import org.jspecify.annotations.Nullable;

/** A name in one directory, in both its forms. */
public final class Name {
  private static final String UNNAMED = "unnamed";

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
    return new Name(UNNAMED, stored, "");
  }

  /** The same name, for an entry whose stored long name is gone. */
  Name asLost() {
    return new Name(plain, stored, "");
  }

  /**
   * Whether it is lost, and nothing tells what it was. No long name is as short as the stand-in.
   */
  boolean isUnknown() {
    return isLost() && plain.equals(UNNAMED);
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
