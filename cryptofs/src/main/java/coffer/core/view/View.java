package coffer.core.view;

import coffer.core.store.Directories;
import coffer.core.store.Directory;
import coffer.core.store.Entries;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.store.Folders;
import coffer.core.store.Names;
import coffer.core.store.Storage;
import coffer.fs.DamageException;
import coffer.internal.PlainNames;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a user sees of the stored entries: every version under a name of its own, and every
 * directory once. It writes nothing.
 */
public final class View {
  public final NameLock lock = new NameLock();
  public final Names names;
  public final Entries entries;
  public final Directories directories;
  public final Listings listings;
  public final Conflicts conflicts;
  public final DirectoryLinks links;

  // By directory id and derived name. Finding a copy takes a whole listing otherwise.
  private final Cache<String, Map<String, EntryName>> copies =
      CacheBuilder.newBuilder()
          .maximumSize(64)
          .expireAfterWrite(Duration.ofNanos(Folders.TRUST_NANOS))
          .build();

  public View(Storage storage, Names.Recorded recorded, Consumer<DamageException> report) {
    names = new Names(storage, recorded);
    entries = new Entries(storage, names);
    directories = new Directories(storage);
    listings = new Listings(names, entries, directories);
    conflicts = new Conflicts(report);
    links = new DirectoryLinks(storage, directories, listings, conflicts);
  }

  public @Nullable Existing find(Directory directory, String name) throws IOException {
    Existing real = entries.find(directory, name);
    if (real != null) {
      return links.shows(real.entry()) && !hasLostItsName(real.entry()) ? real : null;
    }
    directory.folders().requirePresent();
    if (!CopyNames.isDerived(name)) {
      return null;
    }
    Map<String, EntryName> known = copies.getIfPresent(directory.id());
    Existing copy = known == null ? null : findCopy(directory, known, name);
    return copy != null ? copy : findCopy(directory, copiesIn(list(directory, _ -> {})), name);
  }

  /** Finds a name that {@link #list} gave. */
  public @Nullable Existing find(Directory directory, EntryName name) throws IOException {
    Existing found = name.copy == null ? entries.find(directory, name) : Entries.at(name.copy);
    boolean shown =
        found != null
            && (links.shows(found.entry())
                || (directory.isRoot() && links.opensLoop(found.entry())));
    return shown ? found : null;
  }

  public Existing require(Directory directory, String name) throws IOException {
    Existing found = find(directory, name);
    if (found == null) {
      throw new PosixException(Errno.ENOENT);
    }
    return found;
  }

  /** Damage goes to {@code report}; conflicts are announced. */
  public List<Listed> list(Directory directory, Consumer<DamageException> report)
      throws IOException {
    List<Listed> stored = readAfresh(directory, report);
    links.noticeLosses(directory, stored);
    List<Listed> shown = new ArrayList<>(stored.size());
    for (Listed listed : stored) {
      if (links.shows(listed.entry())) {
        shown.add(listed);
        if (listed.isCopy()) {
          conflicts.copy(listed.entry());
        }
      }
    }
    for (Entry loop : directory.isRoot() ? links.loops() : List.<Entry>of()) {
      if (Entries.at(loop) != null) {
        shown.add(listings.asCopy(loop, directory));
      }
    }
    Map<String, EntryName> found = copiesIn(shown);
    if (!found.isEmpty()) {
      copies.put(directory.id(), found);
    }
    return shown;
  }

  /** Announces the second versions in a directory that nobody may have listed. */
  public void findCopies(Directory directory) {
    try {
      for (Listed listed : listings.structure(directory)) {
        if (listed.isCopy() && links.shows(listed.entry())) {
          conflicts.copy(listed.entry());
        }
      }
    } catch (IOException _) {
      // It has yet to arrive, or a listing says what is wrong with it.
    }
  }

  /** Such an entry shows as a copy, though its name's hash still leads to it. */
  public boolean hasLostItsName(Entry entry) throws IOException {
    return entry.name().unshortened != null
        && entry.place().resolve(Names.LONG_NAME_FILE).statIfExists() == null
        && names.recognize(entry.directory(), entry.place(), entry.place().list()).isLost();
  }

  /** Drops all that is remembered of the vault, and surveys it anew. */
  public void rescan() {
    directories.root().folders().forget();
    copies.invalidateAll();
    links.awaitSurvey();
  }

  private List<Listed> readAfresh(Directory directory, Consumer<DamageException> report)
      throws IOException {
    try {
      return listings.all(directory, report);
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT);
      // A client may have renamed a folder. If not, ENOENT would pass for an empty listing.
      directory.folders().forget();
      directory.folders().requirePresent();
      directories.stat(directory);
      return listings.all(directory, report);
    }
  }

  private @Nullable Existing findCopy(
      Directory directory, Map<String, EntryName> among, String name) throws IOException {
    EntryName copy = among.get(PlainNames.composed(name));
    return copy == null ? null : find(directory, copy);
  }

  private static Map<String, EntryName> copiesIn(List<Listed> listing) {
    Map<String, EntryName> found = new HashMap<>();
    for (Listed listed : listing) {
      if (listed.isCopy()) {
        found.put(listed.name().plain(), listed.name());
      }
    }
    return found;
  }
}
