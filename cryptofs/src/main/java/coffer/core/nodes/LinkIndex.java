package coffer.core.nodes;

import coffer.core.store.Entry;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.List;

/**
 * Knows which entries may be names of one stored file. The store's own count cannot say, since the
 * history and backups link those files too. By default it knows of none.
 */
public interface LinkIndex {
  LinkIndex NONE = _ -> List.of();

  /**
   * Every other name of this entry's file is among them. So may any entry be, or one that is gone.
   */
  List<Entry> relatives(Entry entry) throws IOException;

  /** Before a stored file gets a second name. */
  default void linking(Entry source, Entry link, Stat stored) throws IOException {}

  /** Before an entry with relatives is renamed. */
  default void moving(Entry from, Entry to) throws IOException {}

  /** Before two entries swap names, of which either may have relatives. */
  default void exchanging(Entry one, Entry other) throws IOException {}

  /** An entry with relatives has left its name. */
  default void left(Entry entry) {}
}
