package coffer.core.current;

import coffer.core.store.Directory;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.posix.PosixException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Goes through every directory once, for what was there before any note was taken. */
final class SpareSurvey {
  interface Visitor {
    void visit(Spot spot) throws IOException;
  }

  private static final Duration SLICE = Duration.ofSeconds(1);
  private static final String DONE = "surveyed";

  private final View view;
  private final SpareStore store;
  private final Set<String> seen = new HashSet<>();
  private @Nullable Deque<String> waiting;

  SpareSurvey(View view, SpareStore store) {
    this.view = view;
    this.store = store;
  }

  boolean isRunning() {
    return waiting != null;
  }

  void markDone(boolean done) throws IOException {
    store.mark(DONE, done);
  }

  /** Unless it is marked as done, it then starts from the top again. */
  void stop() {
    waiting = null;
    seen.clear();
  }

  /** For about a second, with each name that has a file or a spare. */
  void goOn(Visitor visitor) throws IOException {
    if (waiting == null && !store.isMarked(DONE)) {
      waiting = new ArrayDeque<>(List.of(Directory.ROOT_ID));
      waiting.addAll(store.directories());
    }
    for (long start = System.nanoTime();
        waiting != null && System.nanoTime() - start < SLICE.toNanos(); ) {
      String id = waiting.poll();
      if (id == null) {
        markDone(true);
        stop();
      } else if (seen.add(id)) {
        for (Spot spot : namesIn(view.directories.withId(id), waiting)) {
          visitor.visit(spot);
        }
      }
    }
  }

  private Set<Spot> namesIn(Directory directory, Deque<String> below) throws IOException {
    Set<Spot> spots = new LinkedHashSet<>(store.in(directory.id()));
    try {
      for (Listed listed : view.listings.all(directory, _ -> {})) {
        if (listed.entry().kind() != Kind.DIRECTORY) {
          var _ = listed.isCopy() || spots.add(new Spot(directory.id(), listed.name().plain()));
        } else if (!view.directories.isDamaged(listed.entry())) {
          below.add(view.directories.of(listed.entry()).id());
        }
      }
    } catch (PosixException | DamageException _) {
      // It is gone, or a listing says what is wrong with it.
    }
    return spots;
  }
}
