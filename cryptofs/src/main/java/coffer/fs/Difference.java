package coffer.fs;

import coffer.journal.Head;
import coffer.journal.Key;
import coffer.journal.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one entry differs from the journal.
 *
 * @param entry null if nothing has the name
 * @param found null also if it is not whole
 * @param unmatched the newest records that nothing stored accounts for
 * @param since when it began, as well as can be told, in milliseconds since 1970
 */
record Difference(
    Alert.Kind kind,
    Directory directory,
    Key key,
    @Nullable Entry entry,
    @Nullable Version found,
    List<Head> unmatched,
    long since) {}
