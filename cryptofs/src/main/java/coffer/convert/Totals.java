package coffer.convert;

import coffer.fs.Meter;
import coffer.posix.Stat;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What can be listed in a tree.
 *
 * @param distinctBytes counts a file with several names once
 * @param version changes with any name, mode or file
 */
record Totals(long files, long bytes, long distinctBytes, long version) {
  static Totals of(Original top, Meter meter) throws IOException {
    Counter counter = new Counter(meter);
    try (DepthFirstWalk walk = counter.walk) {
      counter.enter(top, () -> {});
      walk.run();
    }
    return new Totals(
        counter.files, counter.bytes, counter.distinctBytes, counter.version.hash().asLong());
  }

  private static final class Counter {
    private final Meter meter;
    private final Hasher version = Hashing.sha256().newHasher();
    private final DepthFirstWalk walk = new DepthFirstWalk();
    private final Set<Original.Id> linked = new HashSet<>();
    private long files;
    private long bytes;
    private long distinctBytes;

    Counter(Meter meter) {
      this.meter = meter;
    }

    void enter(Original directory, Closeable held) throws IOException {
      List<Original.Child> children;
      try {
        walk.requireEnterable(directory);
        children = Source.read(directory::list);
      } catch (Source.Unreadable _) { // The copy reports it.
        held.close();
        return;
      }
      walk.enter(directory, children, this::count, () -> version.putChar('/'), held);
      meter.show(Meter.Reading.COUNTING);
    }

    private void count(Original.Child child) throws IOException {
      Original item;
      try {
        item = child.open();
      } catch (Source.Unreadable _) {
        return; // As above.
      }
      Stat stat = item.stat();
      version.putUnencodedChars(child.name()).putInt(stat.mode());
      if (stat.isDirectory()) {
        enter(item, item);
        return;
      }
      try (item) {
        files++;
        bytes += stat.size();
        distinctBytes += !item.hasOtherNames() || linked.add(item.id()) ? stat.size() : 0;
        if (!stat.isSpecial()) { // Using a FIFO moves its times.
          version.putLong(stat.size());
          version.putLong(stat.changed().seconds()).putLong(stat.changed().nanos());
        }
      }
    }
  }
}
