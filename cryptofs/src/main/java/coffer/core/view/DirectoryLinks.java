package coffer.core.view;

import coffer.core.store.Directories;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.Storage;
import coffer.core.view.LinkTable.Link;
import coffer.core.view.Survey.Edge;
import coffer.core.view.Survey.Findings;
import coffer.fs.Kind;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Which entry each directory shows under. There is never more than one, or deleting what looks like
 * a spare copy would empty both. A {@link Survey} decides; until one has, the first that is met.
 */
public final class DirectoryLinks implements AutoCloseable {
  private final Storage storage;
  private final Directories directories;
  private final Listings listings;
  private final Conflicts conflicts;
  private final SurveyScheduler surveys;

  // All guarded by this object's monitor, under which nothing else is locked or waited for.
  private LinkTable links = new LinkTable();
  private final Map<String, Edge> duplicates = new HashMap<>(); // By path.
  private final Map<String, Edge> loops = new HashMap<>(); // By path.
  private @Nullable Set<String> changedDuringSurvey; // Directory ids.
  private boolean hasStrays;
  private Set<String> newStrays = Set.of();

  DirectoryLinks(Storage storage, Directories directories, Listings listings, Conflicts conflicts) {
    this.storage = storage;
    this.directories = directories;
    this.listings = listings;
    this.conflicts = conflicts;
    surveys =
        new SurveyScheduler(this::survey, () -> storage.folders.exceed(SurveyScheduler.SMALL));
  }

  /** Whether an entry shows in the directory that holds it. */
  public boolean shows(Entry entry) {
    if (entry.kind() != Kind.DIRECTORY) {
      return true;
    }
    surveys.catchUp();
    try {
      return (isLink(entry) || counts(entry, directories.of(entry))) && !opensLoop(entry);
    } catch (IOException _) {
      return true; // Using it gives the error.
    }
  }

  /** Whether this is the entry that counts for the directory which it has just led to. */
  public boolean counts(Entry entry, Directory directory) {
    Link link = link(directory.id());
    if (link != null && link.is(entry)) {
      return true;
    }
    if (!isDuplicate(entry) || !isReachable(directory.id())) {
      surveys.want();
      surveys.catchUp();
      link = link(directory.id());
    }
    if (link == null || link.is(entry) || !isReachable(directory.id())) {
      placed(directory.id(), entry);
      return true;
    }
    synchronized (this) {
      if (directory
          .id()
          .equals(links.idAt(new Link(entry)))) { // A rename has just brought it here.
        return true;
      }
      duplicates.put(entry.payload().path(), new Edge(entry, directory));
    }
    conflicts.duplicate(entry);
    return false;
  }

  /** Whether a directory still shows somewhere. */
  public boolean leadsTo(Directory directory) throws IOException {
    if (directory.place().statIfExists() == null) {
      return false;
    }
    if (!isReachable(directory.id())) {
      awaitSurvey(); // It may only have moved.
    }
    return isReachable(directory.id());
  }

  /** A directory that has left a listing by no doing of ours may have gone into a loop. */
  void noticeLosses(Directory directory, List<Listed> listing) {
    Set<String> missing;
    synchronized (this) {
      missing = links.pathsIn(directory.id());
      if (directory.isRoot() && (hasStrays || links.size() < SurveyScheduler.SMALL)) {
        surveys.want();
      }
    }
    listing.forEach(listed -> missing.remove(listed.entry().payload().path()));
    if (!missing.isEmpty()) {
      surveys.want();
    }
    surveys.catchUp();
  }

  /** The entry that a directory was last seen under, if that is still there. */
  public @Nullable Entry entryOf(String id) {
    try {
      return link(id) instanceof Link link
          ? listings.all(directories.withId(link.holder()), _ -> {}).stream()
              .map(Listed::entry)
              .filter(link::is)
              .findFirst()
              .orElse(null)
          : null;
    } catch (IOException _) {
      return null;
    }
  }

  /** A directory's id, and those of the directories that it was last seen below. */
  synchronized Set<String> withHolders(String id) {
    Set<String> found = new HashSet<>();
    for (String at = id; found.add(at) && links.get(at) instanceof Link link; ) {
      at = link.holder();
    }
    return found;
  }

  /** The entries that show in the root instead of the directory that holds them. */
  public synchronized List<Entry> loops() {
    return loops.values().stream().map(Edge::entry).toList();
  }

  public synchronized boolean opensLoop(Entry entry) {
    return loops.containsKey(entry.payload().path());
  }

  /** The entries that lead to the same directory as this one, and do not show. */
  public synchronized List<Edge> duplicatesOf(Entry entry) {
    String id = links.idAt(new Link(entry));
    return duplicates.values().stream()
        .filter(edge -> edge.to().id().equals(id) && !isLink(edge.entry()))
        .toList();
  }

  public synchronized void placed(String id, Entry entry) {
    if (links.put(id, new Link(entry)) instanceof Link old && !old.is(entry)) {
      loops.remove(old.path());
    }
    duplicates.remove(entry.payload().path());
    changed(id);
  }

  /** With no survey, which might choose it over the entry that a change is about to use. */
  public synchronized void placedHidden(Edge duplicate) {
    duplicates.put(duplicate.entry().payload().path(), duplicate);
  }

  public synchronized void moved(Entry from, Entry to) {
    String id = links.idAt(new Link(from));
    removed(from);
    removed(to);
    if (id != null) {
      placed(id, to);
    }
  }

  public synchronized void removed(Entry entry) {
    String id = links.idAt(new Link(entry));
    duplicates.remove(entry.payload().path());
    loops.remove(entry.payload().path());
    if (id != null) {
      links.remove(id);
      changed(id);
    }
  }

  /** The keys of the folders that the last survey did not reach. It says so once. */
  public synchronized Set<String> takeStrays() {
    Set<String> taken = newStrays;
    newStrays = Set.of();
    return taken;
  }

  public void startSurvey() {
    surveys.force();
  }

  void awaitSurvey() {
    Uninterruptibles.awaitUninterruptibly(surveys.force());
  }

  public void stopSurveys() {
    surveys.close();
  }

  @Override
  public void close() {
    stopSurveys();
    synchronized (this) {
      links.close();
    }
  }

  /** Whether the links from the root down to a directory are all still there. */
  public boolean isReachable(String id) {
    Set<String> seen = new HashSet<>();
    for (String at = id; !at.equals(Directory.ROOT_ID); ) {
      Link link = link(at);
      if (link == null || !seen.add(at) || !holds(link, at)) {
        return false;
      }
      synchronized (this) {
        at = loops.containsKey(link.path()) ? Directory.ROOT_ID : link.holder();
      }
    }
    return true;
  }

  private boolean holds(Link link, String id) {
    try {
      return directories.at(storage.vault.place().resolve(link.path())).id().equals(id);
    } catch (IOException _) {
      return false;
    }
  }

  private synchronized @Nullable Link link(String id) {
    return links.get(id);
  }

  private synchronized boolean isLink(Entry entry) {
    return links.idAt(new Link(entry)) != null;
  }

  private synchronized boolean isDuplicate(Entry entry) {
    return duplicates.containsKey(entry.payload().path());
  }

  private void changed(String id) {
    if (changedDuringSurvey != null) {
      changedDuringSurvey.add(id);
    }
  }

  private void survey(BooleanSupplier goOn) {
    Set<String> changed = new HashSet<>();
    synchronized (this) {
      changedDuringSurvey = changed;
    }
    Findings result = new Findings();
    Set<String> strays = null;
    try (Survey survey = new Survey(directories, listings, conflicts, result, goOn)) {
      strays = survey.run();
    } catch (IOException | UncheckedIOException _) {
      // What it has found holds, and the next listing of the root tries again.
    }
    synchronized (this) {
      changedDuringSurvey = null;
      hasStrays = strays == null || !strays.isEmpty();
      newStrays = strays == null ? newStrays : strays;
      adopt(result, changed);
    }
    result.duplicates.forEach(edge -> conflicts.duplicate(edge.entry()));
    result.loops.forEach(edge -> conflicts.loop(edge.entry()));
  }

  /** A survey takes no lock, so it may have seen half of a change that was made meanwhile. */
  private void adopt(Findings result, Set<String> changed) {
    if (result.duplicates.removeIf(edge -> changed.contains(edge.to().id()))) {
      surveys.want();
    }
    result.loops.removeIf(edge -> changed.contains(edge.to().id()));
    for (String id : changed) {
      result.links.remove(id);
      if (links.get(id) instanceof Link link) {
        result.links.put(id, link);
      }
    }
    links.close();
    links = result.links;
    duplicates.clear();
    loops.clear();
    result.duplicates.forEach(edge -> duplicates.put(edge.entry().payload().path(), edge));
    result.loops.forEach(edge -> loops.put(edge.entry().payload().path(), edge));
  }
}
