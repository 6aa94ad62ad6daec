package coffer.core.store;

import coffer.fs.Kind;
import coffer.posix.Place;

/**
 * Where a directory entry is stored. A file with a short name is its own payload; any other entry
 * is a folder around its payload, and exists only while the payload does.
 *
 * @param name for a conflict copy, that of its original
 */
public record Entry(Directory directory, EntryName name, Kind kind, Place place, Place payload) {
  /** Where a new entry goes. */
  public Entry(Directory directory, EntryName name, Kind kind) {
    this(directory, name, kind, directory.place().resolve(name.stored));
  }

  public Entry(Directory directory, EntryName name, Kind kind, Place place) {
    this(
        directory,
        name,
        kind,
        place,
        nests(name, kind) ? place.resolve(StoredNames.payloadName(kind)) : place);
  }

  public boolean isFolder() {
    return payload.path().length() > place.path().length();
  }

  /** Whether a sync client has put a marker in its name or its payload's, or has lost the name. */
  public boolean isMarked() {
    return !isNamed(place, name.stored)
        || name.isLost()
        || isFolder() != nests(name, kind)
        || (isFolder() && !isNamed(payload, StoredNames.payloadName(kind)));
  }

  /** Without making a string of its name, since every request asks. */
  private static boolean isNamed(Place place, String name) {
    int start = place.path().length() - name.length();
    return place.path().startsWith(name, start) && place.path().startsWith("/", start - 1);
  }

  private static boolean nests(EntryName name, Kind kind) {
    return kind != Kind.FILE || name.unshortened != null;
  }
}
