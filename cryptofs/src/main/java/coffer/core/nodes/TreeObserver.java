package coffer.core.nodes;

import coffer.core.content.BlockVerifier;
import coffer.core.content.ContentFile;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.Listed;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Timestamp;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Told of all that is read and changed, and may refuse a read. By default it does nothing: other
 * apps write Cryptomator vaults, and would keep no journal.
 */
public interface TreeObserver {
  TreeObserver NONE = new TreeObserver() {};

  /** To be run once a change has succeeded. */
  interface Sequel {
    Sequel NOTHING = () -> {};

    void run();
  }

  default @Nullable BlockVerifier verifier(Descriptor backing) {
    return null;
  }

  /** Takes in at once what other devices have recorded. */
  default void rescan() {}

  /** A file is open for the first time: loaded, unless it is about to be emptied. */
  default void opened(Entry entry, ContentFile contents, boolean toEmpty) throws IOException {}

  default void beforeWrite(ContentFile contents, boolean keepsAny) throws IOException {}

  /** A handle that has written is closed. */
  default void closed(ContentFile contents) {}

  /** An open file goes on as a copy of itself, at this entry if it has one. */
  default void rewritten(ContentFile contents, ContentFile copy, @Nullable Entry entry) {}

  /** Before a directory's id, which has just been read, or a link's target is used. */
  default void using(Entry entry, @Nullable Directory leadsTo) throws IOException {}

  /** A file could not be loaded. */
  default void failed(Entry entry) throws IOException {}

  /** A name was looked up and not found. */
  default void absent(Directory directory, String name) throws IOException {}

  default void listed(Directory directory, List<Listed> shown) throws IOException {}

  /** Who made the version that is stored, and when. Null if no record says. */
  default ConflictOrigins.@Nullable Made originOf(Entry entry) {
    return null;
  }

  /** A new file, which is open. */
  default void created(Entry entry, ContentFile contents) {}

  /** A stored file is about to get a name or a time that could as well have come by sync. */
  default void claiming(Place stored) {}

  /** A new directory or link. */
  default void created(Entry entry) {}

  /** A repair has made a new entry for a directory that had lost its own. */
  default void relinked(Entry entry) {}

  /** A program has set a file's or a link's modification time. */
  default void dated(Entry entry, Timestamp modified) {}

  /** An entry's times or permissions have changed. */
  default void touched(Entry entry) throws IOException {}

  default Sequel removing(Entry entry) {
    return Sequel.NOTHING;
  }

  /** {@code replaces} says whether {@code to} is an entry now, of whatever kind. */
  default Sequel moving(Entry from, Entry to, boolean replaces) throws IOException {
    return Sequel.NOTHING;
  }

  /** {@code link} is about to become another name of that entry's file. */
  default Sequel linking(Entry source, Entry link) throws IOException {
    return Sequel.NOTHING;
  }

  /** Two entries are about to swap names, and so become {@code to} and {@code back}. */
  default Sequel exchanging(Entry one, Entry to, Entry other, Entry back) throws IOException {
    return Sequel.NOTHING;
  }

  /** A node has been found to have other names than it had. */
  default void named(Inode node) {}
}
