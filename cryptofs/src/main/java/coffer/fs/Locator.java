package coffer.fs;

import java.io.IOException;

/** Translates between plain paths and stored ones. It follows no link, and fails with ENOENT. */
public abstract class Locator {
  protected Locator() {}

  /**
   * The file that holds a file's or link's bytes, or the folder that holds a directory's entries,
   * relative to the vault. For a directory whose id is damaged, the file with that id.
   */
  public abstract String toStored(String plainPath) throws IOException;

  /** The plain path, from the root, of what a path relative to the vault belongs to. */
  public abstract String toPlain(String storedPath) throws IOException;
}
