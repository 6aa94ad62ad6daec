package coffer.core.integrity;

import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.fs.Alert;
import coffer.journal.Head;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.sgx.Member;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one entry differs from the journal.
 *
 * @param entry null if nothing has the name
 * @param found null also if it is not whole
 * @param unmatched the newest records that nothing stored accounts for
 * @param since when it began, as well as can be told, in milliseconds since 1970
 * @param revokedAuthor the revoked device whose records explain it, if there is one
 */
record Difference(
    Alert.Kind kind,
    Directory directory,
    Key key,
    @Nullable Entry entry,
    @Nullable Version found,
    List<Head> unmatched,
    long since,
    @Nullable Member revokedAuthor) {
  Difference(
      Alert.Kind kind,
      Directory directory,
      Key key,
      @Nullable Entry entry,
      @Nullable Version found,
      List<Head> unmatched,
      long since) {
    this(kind, directory, key, entry, found, unmatched, since, null);
  }

  /** As the last work of a revoked device, which only its user can vouch for. */
  Difference madeBy(Member revoked) {
    return new Difference(
        Alert.Kind.UNCONFIRMED, directory, key, entry, found, unmatched, since, revoked);
  }

  boolean blocksReading() {
    return kind == Alert.Kind.STALE || kind == Alert.Kind.REPLACED || kind == Alert.Kind.UNEXPECTED;
  }
}
