package coffer.core.view;

import coffer.core.store.Entry;
import coffer.fs.DamageException;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Announces each conflict once. */
public final class Conflicts {
  private final Consumer<DamageException> report;
  private final Set<String> announced = ConcurrentHashMap.newKeySet();
  private final Map<String, Entry> copies = new ConcurrentHashMap<>(); // By stored path.

  Conflicts(Consumer<DamageException> report) {
    this.report = report;
  }

  void copy(Entry entry) {
    announce(entry, Messages.get("conflict.copy"));
  }

  void duplicate(Entry entry) {
    if (!entry.isMarked()) { // A client's copy of an entry says nothing else than its original.
      tell(entry, Messages.get("conflict.movedApart"));
    }
  }

  void loop(Entry entry) {
    tell(entry, Messages.get("conflict.movedIntoEachOther"));
  }

  /** For a second version. */
  public void announce(Entry copy, String what) {
    copies.put(copy.payload().path(), copy);
    tell(copy, what);
  }

  /** The second version that was last announced at a stored path. */
  public @Nullable Entry copyAt(String storedPath) {
    return copies.get(storedPath);
  }

  private void tell(Entry entry, String what) {
    String path = entry.payload().path();
    if (announced.add(
        path + ' ' + inode(entry))) { // A later conflict may be stored at the same path.
      report.accept(DamageException.conflict(path, what));
    }
  }

  private static long inode(Entry entry) {
    try {
      return entry.payload().stat().lastingInode();
    } catch (PosixException _) {
      return 0;
    }
  }
}
