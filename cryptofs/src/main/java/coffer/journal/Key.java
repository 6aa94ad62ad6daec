package coffer.journal;

/**
 * Names an entry without its plain name.
 *
 * @param directoryId of the directory that holds it
 * @param name encrypted, never shortened, with its {@code .c9r}
 */
public record Key(String directoryId, String name) {
  @Override // Spelled out, since a record's own are slow until the JIT has compiled them.
  public boolean equals(Object other) {
    return other instanceof Key key && name.equals(key.name) && directoryId.equals(key.directoryId);
  }

  /** An entry's is stored in the ledger. A directory's own key has no name. */
  @Override
  public int hashCode() {
    return name.isEmpty() ? directoryId.hashCode() : name.hashCode();
  }
}
