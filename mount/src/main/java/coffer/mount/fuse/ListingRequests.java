package coffer.mount.fuse;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Found;
import coffer.fs.Name;
import coffer.fs.Node;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Requests on an open directory. Its names are read once for each pass, so that changes during the
 * pass never skip or repeat an entry; attributes are read as each entry goes out.
 */
final class ListingRequests {
  private static final int DOTS = 2;
  private static final long UNKNOWN_INODE = 0xFFFFFFFFL; // The C library hides inode zero.

  private static final int NAMES_PER_SECOND = 4096;
  private static final int MOST_SECONDS = 20;

  private final CryptoFileSystem fs;
  private final Activity activity;
  private final Handles<AtomicReference<List<Name>>> handles = new Handles<>();

  ListingRequests(CryptoFileSystem fs, Activity activity) {
    this.fs = fs;
    this.activity = activity;
  }

  void open(Request request) throws IOException {
    fs.node(request.node()).requireUsable();
    long handle = handles.add(new AtomicReference<>());
    if (!request.replyOpened(handle, false)) {
      handles.remove(handle);
    }
  }

  void release(Request request) throws IOException {
    handles.remove(request.number(0));
    request.replyOk();
  }

  void read(Request request) throws IOException {
    Node directory = fs.node(request.node());
    AtomicReference<List<Name>> pass = handles.get(request.number(0));
    long at = request.number(1);
    List<Name> names = pass.get();
    if (at == 0 || names == null) {
      names = fs.namespace().list(directory);
      pass.set(names);
    }
    List<Node> sent = new ArrayList<>();
    int seconds = secondsFor(directory, names.size());
    boolean room = true;
    for (; room && at >= 0 && at < names.size() + DOTS; at++) {
      if (at < DOTS) {
        long inode = (at == 0 ? directory : directory.parent()).inode();
        room = request.listName(at == 0 ? "." : "..", inode, Stat.DIRECTORY, at + 1);
      } else {
        room = add(request, directory, names.get((int) at - DOTS), at + 1, seconds, sent);
      }
    }
    if (!request.replyListing()) {
      for (Node node : sent) {
        fs.forget(node.id(), 1);
      }
    }
  }

  /**
   * A program takes longer than a second to work through a large folder, and would have each file
   * looked up again. Its attributes still last only a second, and asking for them finds a change
   * that the watch has missed.
   */
  private int secondsFor(Node directory, int names) {
    return names >= NAMES_PER_SECOND && fs.isWatched(directory)
        ? Math.min(1 + names / NAMES_PER_SECOND, MOST_SECONDS)
        : 1;
  }

  private boolean add(
      Request request, Node directory, Name name, long next, int seconds, List<Node> sent)
      throws IOException {
    Found found;
    try {
      found = fs.namespace().lookup(directory, name);
    } catch (IOException e) {
      // The name shows, and using it gives the error.
      if (e instanceof DamageException damage) {
        activity.damaged(damage);
      }
      return request.listName(name.plain(), UNKNOWN_INODE, 0, next);
    }
    if (found == null) {
      return true;
    }
    if (!request.list(name.plain(), found, next, found.attributes().isRegular() ? seconds : 1)) {
      fs.forget(found.node().id(), 1);
      return false;
    }
    return sent.add(found.node());
  }
}
