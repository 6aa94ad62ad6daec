package coffer.fs;

/**
 * What sync, or a restore, has just done to one name.
 *
 * @param path from the top of the vault, with no slash before it; empty for the top itself
 * @param node the id of the node that stood for it until now, or zero
 */
public record OutsideChange(What what, String path, boolean isDirectory, long node) {
  /** What a program that watches the name would be told. */
  public enum What {
    MADE,
    CHANGED,
    /** Only its mode, its time or its extended attributes. */
    DESCRIBED,
    REMOVED
  }
}
