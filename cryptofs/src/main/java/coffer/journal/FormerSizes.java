package coffer.journal;

import java.util.OptionalLong;

/**
 * The sizes that entries have had, each with the latest modification time that a stored file of
 * that size can have had there. A copy of the vault may still hold any of those files.
 *
 * @param rows by a hash of the entry and the size; a collision only shifts a time without need
 */
record FormerSizes(Table<Long, Row> rows) {

  private static final int SEVERAL = 0;

  /** {@code version} is the hash code of the only one that has had the size. */
  record Row(long seconds, int version) {}

  void note(Key key, Version version, long seconds) {
    long id = id(key, version);
    Row old = rows.get(id);
    int code = version.hashCode() | 1;
    rows.put(
        id,
        old == null
            ? new Row(seconds, code)
            : new Row(Math.max(seconds, old.seconds), old.version == code ? code : SEVERAL));
  }

  /** Empty unless another version of the entry has had this one's size. */
  OptionalLong latest(Key key, Version version) {
    Row row = rows.get(id(key, version));
    return row == null || row.version == (version.hashCode() | 1)
        ? OptionalLong.empty()
        : OptionalLong.of(row.seconds);
  }

  private static long id(Key key, Version version) {
    return ((long) key.hashCode() << Integer.SIZE) ^ version.size();
  }
}
