package coffer.fs;

/** The kinds of entry that a vault can hold. */
public enum Kind {
  FILE,
  DIRECTORY,
  LINK
}
