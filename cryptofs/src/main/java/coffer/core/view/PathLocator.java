package coffer.core.view;

import coffer.core.store.Directories;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.store.StoredNames;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.fs.Locator;
import coffer.internal.Walk;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds stored paths by walking the view, and plain ones by searching it. */
public final class PathLocator extends Locator {
  private static final Splitter SLASH = Splitter.on('/').omitEmptyStrings();
  private static final int FOLDER_DEPTH = 3; // d/AB/CDEF…

  private final View view;
  private final Directories directories;

  public PathLocator(View view) {
    this.view = view;
    this.directories = view.directories;
  }

  @Override
  public String toStored(String plainPath) throws IOException {
    Directory directory = directories.root();
    List<String> parts = SLASH.splitToList(plainPath);
    for (int i = 0; i < parts.size(); i++) {
      Entry entry = view.require(directory, parts.get(i)).entry();
      boolean last = i == parts.size() - 1;
      if (entry.kind() != Kind.DIRECTORY) {
        if (last) {
          return entry.payload().path();
        }
        throw new PosixException(Errno.ENOENT);
      }
      try {
        directory = directories.of(entry);
      } catch (DamageException e) {
        if (last) {
          return e.storedPath();
        }
        throw e;
      }
    }
    return directory.place().path();
  }

  @Override
  public String toPlain(String storedPath) throws IOException {
    List<String> parts = SLASH.splitToList(storedPath);
    if (parts.size() < FOLDER_DEPTH) {
      throw new PosixException(Errno.ENOENT);
    }
    String folder = String.join("/", parts.subList(0, FOLDER_DEPTH));
    String plain = search(parts, folder, idsDownTo(folder)::contains);
    plain = plain != null ? plain : search(parts, folder, _ -> true);
    if (plain == null) {
      throw new PosixException(Errno.ENOENT);
    }
    return plain;
  }

  /** Only a guess, by the folder's spare id and where each directory was last seen. */
  private Set<String> idsDownTo(String folder) {
    try {
      Place backup = new Place(directories.root().place().fd(), folder);
      return view.links.withHolders(
          directories.inBackup(backup.resolve(Directories.ID_BACKUP)).id());
    } catch (IOException _) {
      return Set.of();
    }
  }

  /** No folder names its parent, so this walks down from the root, into the ids that it may. */
  private @Nullable String search(List<String> parts, String folder, Predicate<String> enter)
      throws IOException {
    boolean isFolder =
        parts.size() == FOLDER_DEPTH || StoredNames.isIdBackup(parts.get(FOLDER_DEPTH));
    String path = String.join("/", parts);
    Walk<Reached> walk = Walk.breadthFirst(Reached.top(view), Reached::key);
    for (Reached next : walk) {
      for (Place place : next.directory().places()) {
        if (place.path().equals(folder)) {
          return isFolder
              ? next.path().isEmpty() ? "/" : next.path()
              : nameIn(next, place.resolve(parts.get(FOLDER_DEPTH)), path);
        }
      }
      for (Listed child : readable(next)) {
        if (child.entry().payload().path().equals(path)) { // It shows outside its folder.
          return next.pathOf(child.name().plain());
        }
        enqueue(walk, next, child, enter);
      }
    }
    return null;
  }

  private String nameIn(Reached holder, Place place, String path) throws IOException {
    List<String> inside = place.stat().isDirectory() ? place.list() : List.of();
    EntryName name = view.names.recognize(holder.directory(), place, inside);
    for (Listed child : readable(holder)) {
      Entry entry = child.entry();
      if (entry.payload().path().equals(path)) {
        return holder.pathOf(child.name().plain());
      }
      if (entry.place().equals(place) && !place.name().equals(name.stored)) {
        name = child.name();
      }
    }
    return holder.pathOf(name.plain());
  }

  private List<Listed> readable(Reached reached) {
    try {
      return view.list(reached.directory(), _ -> {});
    } catch (IOException _) {
      return List.of(); // Damage elsewhere must not end the search.
    }
  }

  private void enqueue(Walk<Reached> walk, Reached parent, Listed child, Predicate<String> enter) {
    try {
      if (child.entry().kind() == Kind.DIRECTORY) {
        Directory directory = directories.of(child.entry());
        if (enter.test(directory.id())) {
          walk.add(new Reached(parent.pathOf(child.name().plain()), directory));
        }
      }
    } catch (IOException _) {
      // As above.
    }
  }
}
