package coffer.fs;

import coffer.posix.Place;

/**
 * Where a directory entry is stored. A file with a short name is its own payload; any other entry
 * is a folder around its payload, and exists only while the payload does.
 */
record Entry(Directory directory, Name name, Kind kind, Place place) {
  Entry(Directory directory, Name name, Kind kind) {
    this(directory, name, kind, directory.place().resolve(name.stored));
  }

  boolean isFolder() {
    return kind != Kind.FILE || name.unshortened != null;
  }

  Place payload() {
    return isFolder() ? place.resolve(kind.payloadName) : place;
  }
}
