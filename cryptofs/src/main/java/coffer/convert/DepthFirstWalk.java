package coffer.convert;

import coffer.core.content.Step;
import coffer.fs.CryptoFileSystem;
import coffer.sgx.internal.Messages;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;

/** Goes through a tree depth first. It keeps its own stack, since a thread's may be too small. */
final class DepthFirstWalk implements Closeable {
  /** What is done with each entry of one folder. It may {@link #enter} that. */
  interface Visitor {
    void visit(Original.Child child) throws IOException;
  }

  private record Level(
      Original.Id id, Iterator<Original.Child> rest, Visitor visitor, Step after, Closeable held) {}

  private final Deque<Level> levels = new ArrayDeque<>();
  private final Set<Original.Id> above = new HashSet<>();

  /** Fails for a folder that there would be no end of. */
  void requireEnterable(Original folder) throws Source.Unreadable {
    if (above.contains(folder.id())) {
      throw new Source.Unreadable(Outcome.Kind.DAMAGED, Messages.get("source.loop"));
    }
    if (levels.size() > CryptoFileSystem.MAX_DEPTH) {
      throw new Source.Unreadable(
          Outcome.Kind.UNREADABLE, Messages.get("source.tooDeep", CryptoFileSystem.MAX_DEPTH));
    }
  }

  /** Visits these next, and then runs {@code after}. It closes {@code held} however that ends. */
  void enter(
      Original folder, List<Original.Child> children, Visitor visitor, Step after, Closeable held) {
    above.add(folder.id());
    levels.push(new Level(folder.id(), children.iterator(), visitor, after, held));
  }

  void run() throws IOException {
    while (levels.peek() instanceof Level level) {
      if (level.rest.hasNext()) {
        level.visitor.visit(level.rest.next());
      } else {
        above.remove(levels.pop().id);
        try (var _ = level.held) {
          level.after.run();
        }
      }
    }
  }

  @Override
  public void close() throws IOException {
    while (!levels.isEmpty()) {
      levels.pop().held.close();
    }
  }
}
