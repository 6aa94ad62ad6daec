package coffer.fs;

/** The kinds of entry that a vault can hold. */
public enum Kind {
  FILE("contents.c9r"),
  DIRECTORY("dir.c9r"),
  LINK("symlink.c9r");

  /** The payload's name, where the entry is stored as a folder. */
  final String payloadName;

  Kind(String payloadName) {
    this.payloadName = payloadName;
  }
}
