package coffer.core.view;

import coffer.core.store.Directories;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.StoredNames;
import coffer.core.view.LinkTable.Link;
import coffer.fs.Kind;
import coffer.internal.Walk;
import coffer.posix.Place;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/**
 * One walk over every directory, which makes a tree of whatever sync has left. Of the entries that
 * lead to one directory, the first that a breadth-first walk meets counts. The result depends on
 * the stored files alone, so it is the same on every device.
 */
public final class Survey implements AutoCloseable {
  /** An entry, and the directory that it leads to. */
  public record Edge(Entry entry, Directory to) {}

  /** The entries that lead to directories, as far as it has got. */
  static final class Findings {
    /** The one that counts for each directory. */
    final LinkTable links = new LinkTable();

    final List<Edge> duplicates = new ArrayList<>();

    /** Each opens a ring of directories that hold each other, and that nothing leads to. */
    final List<Edge> loops = new ArrayList<>();
  }

  // The rows of the notes.
  private static final String REACHED = "reached";
  private static final String QUEUE = "queue";

  private static final Comparator<Listed> ORDER =
      Comparator.comparing((Listed listed) -> CopyNames.isDerived(listed.name().plain()))
          .thenComparing(listed -> path(listed.entry()));

  private final Directories directories;
  private final Listings listings;
  private final Conflicts conflicts;
  private final Findings findings;
  private final BooleanSupplier goOn;
  // Not a Walk, which would hold every directory in memory.
  private final ScratchTable notes = new ScratchTable();
  // Every directory that is reached waits its turn under a number.
  private long queued;
  private long visited;

  /** {@code goOn} is asked before each folder. */
  Survey(
      Directories directories,
      Listings listings,
      Conflicts conflicts,
      Findings findings,
      BooleanSupplier goOn) {
    this.directories = directories;
    this.listings = listings;
    this.conflicts = conflicts;
    this.findings = findings;
    this.goOn = goOn;
  }

  /** Returns the keys of the folders that the root does not lead to. */
  Set<String> run() throws IOException {
    Directory root = directories.root();
    walk(root, "");
    if (!goOn.getAsBoolean()) {
      throw new InterruptedIOException(); // All the rest would pass for strays.
    }
    Map<String, List<Place>> strays = root.folders().allBut(this::isReached);
    for (Directory candidate : ledToFrom(strays).values()) {
      List<Edge> closing = isReached(candidate.key()) ? List.of() : edgesBackTo(candidate);
      if (!closing.isEmpty()) {
        findings.links.put(candidate.id(), new Link(closing.getFirst().entry()));
        findings.loops.add(closing.getFirst());
        walk(candidate, path(closing.getFirst().entry()));
      }
    }
    return strays.keySet();
  }

  @Override
  public void close() {
    notes.close();
  }

  private boolean isReached(String key) {
    return notes.get(REACHED, key) != null;
  }

  /** Returns false if it has been reached before. */
  private boolean reach(Directory directory) {
    if (isReached(directory.key())) {
      return false;
    }
    notes.put(REACHED, directory.key(), "yes");
    notes.put(QUEUE, Long.toString(queued++), directory.id());
    return true;
  }

  private void walk(Directory start, String cutPath) {
    reach(start);
    while (visited < queued) {
      String turn = Long.toString(visited++);
      String id = Objects.requireNonNull(notes.get(QUEUE, turn));
      notes.remove(QUEUE, turn);
      for (Listed listed : structure(directories.withId(id))) {
        Entry entry = listed.entry();
        if (path(entry).equals(cutPath)) {
          continue;
        }
        boolean shown = true;
        for (Edge edge : follow(entry)) {
          shown = reach(edge.to);
          if (shown) {
            findings.links.put(edge.to.id(), new Link(entry));
          } else {
            findings.duplicates.add(edge);
          }
        }
        if (shown && listed.isCopy()) {
          conflicts.copy(entry);
        }
      }
    }
  }

  /** A stray folder's id, and so its names, are known only from an entry that leads to it. */
  private Map<String, Directory> ledToFrom(Map<String, List<Place>> strays) {
    Map<String, Directory> found = new TreeMap<>();
    for (Place folder : strays.values().stream().flatMap(List::stream).toList()) {
      for (Place.Child child : goOn.getAsBoolean() ? children(folder) : List.<Place.Child>of()) {
        Place entry = folder.resolve(child.name());
        for (Place.Child file : child.isFolder() ? children(entry) : List.<Place.Child>of()) {
          try {
            if (StoredNames.payloadKind(file.name()) == Kind.DIRECTORY) {
              Directory directory = directories.at(entry.resolve(file.name()));
              found.put(directory.key(), directory);
            }
          } catch (IOException _) {
            // It leads nowhere.
          }
        }
      }
    }
    return found;
  }

  private List<Edge> edgesBackTo(Directory start) {
    Walk<Directory> below = Walk.breadthFirst(start, Directory::key);
    List<Edge> closing = new ArrayList<>();
    for (Directory directory : below) {
      for (Listed listed : structure(directory)) {
        for (Edge edge : follow(listed.entry())) {
          if (edge.to.id().equals(start.id())) {
            closing.add(edge);
          } else if (!isReached(edge.to.key())) {
            below.add(edge.to);
          }
        }
      }
    }
    return closing;
  }

  // Damage in one place must not end the survey. Using that place reports it.

  private List<Edge> follow(Entry entry) {
    try {
      return entry.kind() == Kind.DIRECTORY
          ? List.of(new Edge(entry, directories.of(entry)))
          : List.of();
    } catch (IOException _) {
      return List.of();
    }
  }

  private List<Listed> structure(Directory directory) {
    try {
      return goOn.getAsBoolean()
          ? listings.structure(directory).stream().sorted(ORDER).toList()
          : List.of();
    } catch (IOException _) {
      return List.of();
    }
  }

  private static List<Place.Child> children(Place folder) {
    try {
      return folder.children();
    } catch (IOException _) {
      return List.of();
    }
  }

  private static String path(Entry entry) {
    return entry.payload().path();
  }
}
