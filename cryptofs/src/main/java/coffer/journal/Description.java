package coffer.journal;

/**
 * Attributes that are recorded with no change of an entry, so that they conflict with nothing.
 *
 * @param key for a directory, its own id and an empty name
 * @param fileId of the version that they were set on, and {@code digest} is that version's
 */
public record Description(Key key, long fileId, long digest, Attributes attributes) {
  public static Description of(Key key, Version version, Attributes attributes) {
    return new Description(key, version.fileId(), version.digest(), attributes);
  }

  static Description ofDirectory(String id, Attributes attributes) {
    return new Description(new Key(id, ""), 0, 0, attributes);
  }

  boolean isOfDirectory() {
    return key.name().isEmpty();
  }

  /** The same for all descriptions of one thing. */
  Description subject() {
    return with(Attributes.NONE);
  }

  Description with(Attributes others) {
    return new Description(key, fileId, digest, others);
  }
}
