package coffer.core.store;

import coffer.posix.Place;
import java.util.List;

/** A directory's id and the folders under {@code d/} that hold its entries: one, as a rule. */
public record Directory(String id, String prefix, String key, Place regular, Folders folders) {
  public static final String ROOT_ID = "";

  public boolean isRoot() {
    return id.equals(ROOT_ID);
  }

  /**
   * The folder that takes new entries. It also carries the directory's permissions, owner and
   * times, and stays put when the directory is renamed.
   */
  public Place place() {
    return places().getFirst();
  }

  public List<Place> places() {
    return folders.of(prefix, key, regular);
  }
}
