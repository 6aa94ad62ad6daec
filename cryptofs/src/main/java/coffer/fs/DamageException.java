package coffer.fs;

import java.io.IOException;

/** Something in the vault is not what its keys wrote. The message never holds a plain name. */
public final class DamageException extends IOException {
  /** What a report is about. */
  public enum Category {
    /** Something cannot be read. */
    DAMAGE,
    /** Two changes crossed, and all of both can be read. It is reported, and never thrown. */
    CONFLICT,
    /** What is there is not what the journal says, or the vault's folder is gone. */
    VIOLATION,
    /** Sync has long delivered only one of a change and its record. */
    DELAY,
    /** Nothing is wrong with the vault, but the user should know. It is only reported. */
    NOTICE
  }

  private final Category category;
  private final String storedPath;

  public DamageException(String storedPath, String problem) {
    this(Category.DAMAGE, storedPath, problem);
  }

  public DamageException(Category category, String storedPath, String problem) {
    super(problem);
    this.category = category;
    this.storedPath = storedPath;
  }

  public static DamageException conflict(String storedPath, String what) {
    return new DamageException(Category.CONFLICT, storedPath, what);
  }

  public Category category() {
    return category;
  }

  /** Relative to the vault's folder. */
  public String storedPath() {
    return storedPath;
  }
}
