package coffer.fs;

/** An entry, and the name that it shows under. */
record Listed(EntryName name, Entry entry) {
  boolean isCopy() {
    return name.copy != null;
  }
}
