package coffer.convert;

import coffer.core.content.Operation;
import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Found;
import coffer.fs.Meter;
import coffer.fs.Name;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.Password;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.io.Closeable;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The vault that is copied, open read-only. Its failures cost one entry, not the whole run. */
final class Source implements Closeable {
  /** A failure on the source's side. */
  static final class Unreadable extends IOException {
    final Outcome.Kind kind;

    private Unreadable(Outcome.Kind kind, String problem) {
      super(problem);
      this.kind = kind;
    }
  }

  /** What a vault holds. Any change to a name, a mode or a file changes the version. */
  record Totals(long files, long bytes, long version) {}

  final CryptoFileSystem fs;

  // The file system reports from a thread of its own too, which is about no one listing.
  @SuppressWarnings("ThreadLocalUsage")
  private final ThreadLocal<@Nullable Consumer<DamageException>> listener = new ThreadLocal<>();

  Source(Vault vault, Password password) throws VaultException {
    fs = vault.unlock(password, true, this::report);
  }

  static <T> T read(Operation<T> read) throws Unreadable {
    try {
      return read.run();
    } catch (IOException e) {
      boolean damaged =
          e instanceof DamageException
              || (e instanceof PosixException posix && posix.errno() == Errno.EIO);
      throw new Unreadable(
          damaged ? Outcome.Kind.DAMAGED : Outcome.Kind.UNREADABLE, String.valueOf(e.getMessage()));
    }
  }

  /** In the same order on every run. */
  List<Name> list(OpenEntry directory, Consumer<DamageException> damaged) throws Unreadable {
    listener.set(damaged);
    try {
      return read(() -> sorted(directory));
    } finally {
      listener.remove();
    }
  }

  /** Finds this very spelling, where a folder holds two. */
  static OpenEntry child(OpenEntry directory, Name name) throws Unreadable {
    return read(
        () -> {
          Found found = directory.fs().namespace().lookup(directory.node(), name);
          if (found == null) {
            throw new PosixException(Errno.ENOENT);
          }
          return new OpenEntry(directory.fs(), found);
        });
  }

  static Unreadable loop() {
    return new Unreadable(Outcome.Kind.DAMAGED, "the folder leads back to one that holds it");
  }

  static Unreadable tooDeep() {
    return new Unreadable(
        Outcome.Kind.UNREADABLE,
        "it is more than " + CryptoFileSystem.MAX_DEPTH + " folders deep; move it up");
  }

  static Unreadable changed() {
    return new Unreadable(Outcome.Kind.UNREADABLE, "the copy differs from it when read back");
  }

  /** Counts what can be listed in either vault. */
  static Totals count(CryptoFileSystem fs, Meter meter) throws IOException {
    fs.rescan(); // Folders that sync has moved into each other show only after this.
    Counter counter = new Counter(meter);
    counter.enter(OpenEntry.root(fs));
    return new Totals(counter.files, counter.bytes, counter.version.hash().asLong());
  }

  @Override
  public void close() throws IOException {
    fs.close();
  }

  private void report(DamageException report) {
    Consumer<DamageException> damaged = listener.get();
    if (damaged != null && report.category() == DamageException.Category.DAMAGE) {
      damaged.accept(report);
    }
  }

  private static List<Name> sorted(OpenEntry directory) throws IOException {
    return directory.fs().namespace().list(directory.node()).stream()
        .sorted(Comparator.comparing(Name::plain))
        .toList();
  }

  private static final class Counter {
    private final Meter meter;
    private final Hasher version = Hashing.sha256().newHasher();
    private final Set<Long> above = new HashSet<>();
    private long files;
    private long bytes;

    Counter(Meter meter) {
      this.meter = meter;
    }

    void enter(OpenEntry directory) throws IOException {
      meter.show(Meter.Reading.COUNTING);
      if (above.size() <= CryptoFileSystem.MAX_DEPTH && above.add(directory.stat().inode())) {
        try {
          for (Name name : read(() -> sorted(directory))) {
            count(directory, name);
          }
        } catch (Unreadable _) {
          // The copy reports it.
        }
        above.remove(directory.stat().inode());
      }
      version.putChar('/');
    }

    private void count(OpenEntry directory, Name name) throws IOException {
      try (OpenEntry item = child(directory, name)) {
        Stat stat = item.stat();
        version.putUnencodedChars(name.plain()).putInt(stat.mode());
        if (stat.isDirectory()) {
          enter(item);
        } else {
          files++;
          bytes += stat.size();
          version.putLong(stat.size());
          version.putLong(stat.changed().seconds()).putLong(stat.changed().nanos());
        }
      } catch (Unreadable _) {
        // As above.
      }
    }
  }
}
