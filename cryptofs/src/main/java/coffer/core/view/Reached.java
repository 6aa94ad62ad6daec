package coffer.core.view;

import coffer.core.store.Directory;

/** A directory, and the plain path by which a walk came to it: empty for the top of the vault. */
public record Reached(String path, Directory directory) {
  public String pathOf(String child) {
    return path + '/' + child;
  }
}
