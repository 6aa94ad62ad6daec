package coffer.fs;

import coffer.posix.Place;

/**
 * A directory's id and the folder under {@code d/} that holds its entries. That folder also carries
 * the directory's permissions, owner and times, and stays put when the directory is renamed.
 */
record Directory(String id, Place place) {}
