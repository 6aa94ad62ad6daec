package coffer.convert;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Meter;
import coffer.posix.Stat;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.util.HashSet;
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
    counter.enter(top);
    return new Totals(
        counter.files, counter.bytes, counter.distinctBytes, counter.version.hash().asLong());
  }

  private static final class Counter {
    private final Meter meter;
    private final Hasher version = Hashing.sha256().newHasher();
    private final Set<Original.Id> above = new HashSet<>();
    private final Set<Original.Id> linked = new HashSet<>();
    private long files;
    private long bytes;
    private long distinctBytes;

    Counter(Meter meter) {
      this.meter = meter;
    }

    void enter(Original directory) throws IOException {
      meter.show(Meter.Reading.COUNTING);
      if (above.size() <= CryptoFileSystem.MAX_DEPTH && above.add(directory.id())) {
        try {
          for (Original.Child child : Source.read(directory::list)) {
            count(child);
          }
        } catch (Source.Unreadable _) {
          // The copy reports it.
        }
        above.remove(directory.id());
      }
      version.putChar('/');
    }

    private void count(Original.Child child) throws IOException {
      try (Original item = child.open()) {
        Stat stat = item.stat();
        version.putUnencodedChars(child.name()).putInt(stat.mode());
        if (stat.isDirectory()) {
          enter(item);
        } else {
          files++;
          bytes += stat.size();
          distinctBytes += !item.hasOtherNames() || linked.add(item.id()) ? stat.size() : 0;
          if (!stat.isSpecial()) { // Using a FIFO moves its times.
            version.putLong(stat.size());
            version.putLong(stat.changed().seconds()).putLong(stat.changed().nanos());
          }
        }
      } catch (Source.Unreadable _) {
        // As above.
      }
    }
  }
}
