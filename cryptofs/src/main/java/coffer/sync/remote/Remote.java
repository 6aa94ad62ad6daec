package coffer.sync.remote;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/**
 * A folder at a provider, by paths from its top. Nothing that it says is trusted, and no call is
 * atomic. Each may throw a {@link RemoteFailure}.
 */
public interface Remote {
  /**
   * One file or folder in a listing.
   *
   * @param stamp changes with the file's size, time or hash, as far as the remote keeps them;
   *     positive
   */
  record Item(String path, boolean isFolder, long size, long stamp) {}

  /** Takes a listing. Two items can have one path. */
  interface Sink {
    void take(Item item) throws IOException;
  }

  /** Called often while a call runs. If it throws, the call is ended. */
  interface Watcher {
    /** With what that call has transferred so far. */
    void tick(long files, long bytes);
  }

  /**
   * What a remote can do.
   *
   * @param replacesWhole whether a reader never sees half of an upload
   * @param copies whether it copies a file without a transfer
   */
  record Abilities(boolean replacesWhole, boolean copies, boolean listsHashes, boolean isBucket) {}

  Abilities abilities();

  /** What lies directly in these folders. One that is missing is empty. */
  void list(Collection<String> folders, Sink sink) throws IOException;

  /** The files at the top, and those in the top's folders whose names start with one of these. */
  void listTop(List<String> prefixes, Sink sink) throws IOException;

  /** All that lies below a folder. */
  void listBelow(String folder, Sink sink) throws IOException;

  /** To the same paths in {@code into}. What has gone meanwhile is left out. */
  void download(List<String> paths, Path into) throws IOException;

  /**
   * From the same paths in {@code from}.
   *
   * @param areNew whether none of them is known to be there
   * @param done gains each that has arrived, also if it then fails
   */
  void upload(Path from, List<String> paths, boolean areNew, Set<String> done) throws IOException;

  /**
   * Moves files, over any that are in the way. The paths are from each of the two folders, of which
   * neither may hold the other.
   */
  void move(String from, String to, List<String> paths, Set<String> done) throws IOException;

  /** Of two files with one name, it takes either. */
  void rename(String from, String to) throws IOException;

  void copy(String from, String to) throws IOException;

  /** What has gone already is no failure. */
  void delete(List<String> paths) throws IOException;

  void makeFolder(String folder) throws IOException;

  /** Those of them, and of the folders in them, that hold no file. */
  void removeEmpty(Collection<String> folders) throws IOException;

  /** Merges folders that have one name, and drops files that are there twice, byte for byte. */
  void mergeDuplicates() throws IOException;
}
