package coffer.internal;

import com.google.common.collect.Iterables;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;

/**
 * Goes through folders, parents first, while the loop over it adds what it finds in each. None
 * comes twice, since sync can leave rings, and several entries that lead to one folder.
 */
public final class Walk<T> implements Iterable<T> {
  private final Queue<T> waiting;
  private final Function<T, String> key;
  private final Set<String> reached = new HashSet<>();

  private Walk(Queue<T> waiting, T top, Function<T, String> key) {
    this.waiting = waiting;
    this.key = key;
    add(top);
  }

  /** {@code key} tells folders apart. */
  public static <T> Walk<T> breadthFirst(T top, Function<T, String> key) {
    return new Walk<>(new ArrayDeque<>(), top, key);
  }

  public static <T> Walk<T> depthFirst(T top, Function<T, String> key) {
    return new Walk<>(Collections.asLifoQueue(new ArrayDeque<>()), top, key);
  }

  /** Returns false if it has been reached before. */
  public boolean add(T folder) {
    return reached.add(key.apply(folder)) && waiting.add(folder);
  }

  /** The keys of all that has been added so far. */
  public Set<String> reached() {
    return reached;
  }

  /** A later loop goes on with what has been added since. */
  @Override
  public Iterator<T> iterator() {
    return Iterables.consumingIterable(waiting).iterator();
  }
}
