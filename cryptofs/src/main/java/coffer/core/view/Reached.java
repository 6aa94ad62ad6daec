package coffer.core.view;

import coffer.core.store.Directory;

/** A directory, and the plain path by which a walk came to it: empty for the top of the vault. */
public record Reached(String path, Directory directory) {
  public static Reached top(View view) {
    return new Reached("", view.directories.root());
  }

  public String key() {
    return directory.key();
  }

  public String pathOf(String child) {
    return path + '/' + child;
  }
}
