package coffer.convert;

import coffer.convert.Outcome.Kind;
import coffer.convert.Outcome.Note;
import coffer.fs.Alert;
import coffer.fs.Checker;
import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Health;
import coffer.fs.Meter;
import coffer.fs.Verifier;
import coffer.sgx.Password;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The vault that is converted, open read-only. */
final class VaultSource implements Source, Closeable {
  final CryptoFileSystem fs;

  // The file system reports from a thread of its own too, which is about no one listing.
  @SuppressWarnings("ThreadLocalUsage")
  private final ThreadLocal<@Nullable Consumer<DamageException>> listener = new ThreadLocal<>();

  VaultSource(Vault vault, Password password) throws VaultException {
    fs = vault.unlock(password, true, this::report);
  }

  @Override
  public Original top() throws IOException {
    return OpenEntry.root(fs);
  }

  @Override
  public Totals count(Meter meter) throws IOException {
    fs.rescan(); // Folders that sync has moved into each other show only after this.
    return Source.super.count(meter);
  }

  @Override
  public List<Original.Child> list(Original directory, Consumer<DamageException> damaged)
      throws Unreadable {
    listener.set(damaged);
    try {
      return Source.read(directory::list);
    } finally {
      listener.remove();
    }
  }

  /** No walk meets a file that is missing, and the copy would be the end of knowing of it. */
  @Override
  public List<Note> unmet(List<Note> met) throws Unreadable {
    List<Note> notes = new ArrayList<>();
    for (Health.Item orphan : Source.read(() -> Checker.orphans(fs))) {
      notes.add(
          new Note(Kind.DAMAGED, orphan.path(), orphan.problem() + ": " + orphan.storedPath()));
    }
    Optional<Verifier> verifier = fs.verifier();
    if (verifier.isPresent()) {
      Set<String> noted = new HashSet<>();
      Stream.concat(met.stream(), notes.stream())
          .filter(note -> note.kind() == Kind.DAMAGED)
          .forEach(note -> noted.add(note.path()));
      for (Alert alert : Source.read(verifier.get()::survey)) {
        if (alert.kind() != Alert.Kind.UNCONFIRMED && noted.add(alert.path())) {
          notes.add(new Note(Kind.DISPUTED, alert.path(), alert.problem()));
        }
      }
    }
    return notes;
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
}
