package coffer.fs;

import org.jspecify.annotations.Nullable;

/** A name in one directory, in both its forms. */
final class EntryName extends Name {
  private static final String UNNAMED = "unnamed";

  private final String plain;

  /** What the entry is called in the vault. */
  final String stored;

  /** The encrypted name, if it is too long to be the stored one. */
  final @Nullable String unshortened;

  /** The conflict copy that shows under this name, if it is a derived one. */
  final @Nullable Entry copy;

  EntryName(String plain, String stored, @Nullable String unshortened) {
    this(plain, stored, unshortened, null);
  }

  private EntryName(
      String plain, String stored, @Nullable String unshortened, @Nullable Entry copy) {
    this.plain = plain;
    this.stored = stored;
    this.unshortened = unshortened;
    this.copy = copy;
  }

  /** Stands in for a long name that one device deleted while another changed its entry. */
  static EntryName lost(String stored) {
    return new EntryName(UNNAMED, stored, "");
  }

  /** The same name, for an entry whose stored long name is gone. */
  EntryName asLost() {
    return new EntryName(plain, stored, "");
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

  EntryName ofCopy(String derived, Entry entry) {
    return new EntryName(derived, stored, unshortened, entry);
  }

  @Override
  public String plain() {
    return plain;
  }
}
