package coffer.core.store;

import coffer.fs.Name;
import org.jspecify.annotations.Nullable;

/** A name in one directory, in both its forms. */
public final class EntryName extends Name {
  private static final String UNNAMED = "unnamed";

  private final String plain;

  /** What the entry is called in the vault. */
  public final String stored;

  /** The encrypted name, if it is too long to be the stored one. */
  public final @Nullable String unshortened;

  /** The conflict copy that shows under this name, if it is a derived one. */
  public final @Nullable Entry copy;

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
  public static EntryName lost(String stored) {
    return new EntryName(UNNAMED, stored, "");
  }

  /** The same name, for an entry whose stored long name is gone. */
  EntryName asLost() {
    return new EntryName(plain, stored, "");
  }

  /**
   * Whether it is lost, and nothing tells what it was. No long name is as short as the stand-in.
   */
  public boolean isUnknown() {
    return isLost() && plain.equals(UNNAMED);
  }

  /** Never shortened. */
  public String encrypted() {
    return unshortened != null ? unshortened : stored;
  }

  public boolean isLost() {
    return "".equals(unshortened);
  }

  public EntryName ofCopy(String derived, Entry entry) {
    return new EntryName(derived, stored, unshortened, entry);
  }

  @Override
  public String plain() {
    return plain;
  }
}
