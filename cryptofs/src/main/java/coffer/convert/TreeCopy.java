package coffer.convert;

import static coffer.core.store.Permissions.OWNER_ALL;

import coffer.convert.Outcome.Kind;
import coffer.convert.Outcome.Note;
import coffer.core.content.Step;
import coffer.core.store.Names;
import coffer.core.store.Permissions;
import coffer.fs.Alert;
import coffer.fs.Checker;
import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Health;
import coffer.fs.Meter;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.fs.Verifier;
import coffer.posix.Errno;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One pass over the source, which writes what the new vault lacks. It removes nothing there: what
 * the source no longer has may have been deleted because it was copied.
 */
final class TreeCopy {
  /** A folder of the new vault that is being filled. */
  private record Folder(OpenEntry item, NewNames names) {}

  private final Source source;
  private final Target target;
  private final Namespace namespace;
  private final Source.Totals total;
  private final Meter meter;
  private final List<Note> notes = new ArrayList<>();
  private final Set<Long> above = new HashSet<>();
  private boolean lostAttributes;
  private long seenFiles;
  private long seenBytes;
  private long files;
  private long bytes;
  private long written;

  TreeCopy(Source source, Target target, Source.Totals total, Meter meter) {
    this.source = source;
    this.target = target;
    this.namespace = target.fs.namespace();
    this.total = total;
    this.meter = meter;
  }

  /** Leaves the top folder's own attributes for {@link #finish}. */
  void run() throws IOException {
    OpenEntry top = OpenEntry.root(source.fs);
    fill(top, list(top, ""), OpenEntry.root(target.fs), "");
    for (Health.Item orphan : Source.read(() -> Checker.orphans(source.fs))) {
      note(Kind.DAMAGED, orphan.path(), orphan.problem() + ": " + orphan.storedPath());
    }
    Optional<Verifier> verifier = source.fs.verifier();
    if (verifier.isPresent()) {
      noteAlerts(Source.read(verifier.get()::survey));
    }
  }

  Outcome finish(long writtenBefore) throws IOException {
    keepAttributes(OpenEntry.root(source.fs), OpenEntry.root(target.fs), "/");
    return new Outcome(files, bytes, Math.min(files, writtenBefore + written), List.copyOf(notes));
  }

  long written() {
    return written;
  }

  /** No walk meets a file that is missing, and the copy would be the end of knowing of it. */
  private void noteAlerts(List<Alert> alerts) {
    Set<String> noted = new HashSet<>();
    notes.stream()
        .filter(note -> note.kind() == Kind.DAMAGED)
        .forEach(note -> noted.add(note.path()));
    for (Alert alert : alerts) {
      if (alert.kind() != Alert.Kind.UNCONFIRMED && noted.add(alert.path())) {
        note(Kind.DISPUTED, alert.path(), alert.problem());
      }
    }
  }

  private List<Name> list(OpenEntry directory, String path) throws Source.Unreadable {
    return source.list(
        directory,
        damage ->
            note(Kind.DAMAGED, path + "/?", damage.getMessage() + ": " + damage.storedPath()));
  }

  private void fill(OpenEntry from, List<Name> names, OpenEntry to, String path)
      throws IOException {
    Folder folder =
        new Folder(
            to, new NewNames(names.stream().map(Name::plain).toList(), namespace.takesOnlyText()));
    to.makeWritable();
    for (Name name : namespace.list(to.node())) {
      if (!folder.names.isTaken(name.plain()) && !target.isOwnFile(name.plain())) {
        note(Kind.ONLY_IN_NEW, path + '/' + name.plain(), "");
      }
    }
    above.add(from.stat().inode());
    for (Name name : names) {
      copy(from, name, folder, path + '/' + name.plain());
    }
    above.remove(from.stat().inode());
  }

  private void copy(OpenEntry from, Name name, Folder folder, String path) throws IOException {
    String newName = folder.names.of(name.plain());
    try (OpenEntry original = Source.child(from, name);
        OpenEntry existing = target.find(folder.item, newName)) {
      if (original.stat().isDirectory()) {
        copyFolder(original, existing, folder, newName, path);
      } else {
        try {
          copyFile(original, existing, folder, newName, path);
        } finally {
          seenFiles++;
          seenBytes += original.stat().size();
        }
      }
      if (!Names.composed(newName).equals(Names.composed(name.plain()))) {
        note(folder.names.canHold(name.plain()) ? Kind.RENAMED : Kind.RESPELLED, path, newName);
      }
    } catch (Source.Unreadable e) {
      target.draft.discard();
      note(e.kind, path, String.valueOf(e.getMessage()));
    }
    progress(0);
  }

  private void copyFolder(
      OpenEntry original, @Nullable OpenEntry existing, Folder folder, String name, String path)
      throws IOException {
    if (above.contains(original.stat().inode())) {
      throw Source.loop();
    }
    if (above.size() > CryptoFileSystem.MAX_DEPTH) {
      throw Source.tooDeep();
    }
    List<Name> names = list(original, path);
    if (existing != null && existing.stat().isDirectory()) {
      fill(original, names, existing, path);
      keepAttributes(original, existing, path);
      return;
    }
    if (existing != null) {
      setAside(folder, name, path);
    }
    var found =
        namespace.createDirectory(folder.item.node(), name, OWNER_ALL, original.stat().owner());
    try (OpenEntry made = new OpenEntry(target.fs, found)) {
      fill(original, names, made, path);
      keepAttributes(original, made, path);
    }
  }

  private void copyFile(
      OpenEntry original, @Nullable OpenEntry existing, Folder folder, String name, String path)
      throws IOException {
    if (existing == null || !target.copyLog.isVerified(original.stat(), existing.stat())) {
      Match match = existing == null ? Match.NOTHING_TO_LOSE : compare(original, existing);
      if (existing != null && match == Match.SAME) {
        claim(original, existing, path);
        target.copyLog.verified(original.stat(), existing.node().attributes());
      } else {
        try (OpenEntry draft = target.draft.write(original, this::progress)) {
          claim(original, draft, path);
          if (match == Match.SOMEONE_ELSES) {
            setAside(folder, name, path);
          }
          target.draft.moveTo(folder.item, name, existing != null);
          target.copyLog.verified(original.stat(), draft.node().attributes());
          written++;
        }
      }
    }
    files++;
    bytes += original.stat().size();
  }

  /** What holds a file's name in the new vault already. */
  private enum Match {
    SAME,
    NOTHING_TO_LOSE,
    SOMEONE_ELSES
  }

  private Match compare(OpenEntry original, OpenEntry existing) throws IOException {
    if (existing.stat().isDirectory()) {
      return Match.SOMEONE_ELSES;
    }
    long size = existing.stat().size();
    boolean ours = target.copyLog.isOurs(existing.stat());
    if (original.isLink() != existing.isLink() || (ours && size != original.stat().size())) {
      return ours ? Match.NOTHING_TO_LOSE : Match.SOMEONE_ELSES;
    }
    try {
      if (target.draft.commonLength(original, existing, this::progress) == size) {
        return size == original.stat().size() ? Match.SAME : Match.NOTHING_TO_LOSE;
      }
    } catch (DamageException _) {
      return Match.NOTHING_TO_LOSE; // As a power cut leaves it.
    }
    return ours ? Match.NOTHING_TO_LOSE : Match.SOMEONE_ELSES;
  }

  private void setAside(Folder folder, String name, String path) throws IOException {
    while (true) {
      String other = folder.names.another(name);
      try (OpenEntry taken = folder.item.child(other)) {
        if (taken == null) {
          namespace.rename(folder.item.node(), name, folder.item.node(), other, false);
          note(Kind.KEPT_BOTH, path, other);
          return;
        }
      }
    }
  }

  private void claim(OpenEntry original, OpenEntry copy, String path) throws IOException {
    target.copyLog.claim(keepAttributes(original, copy, path));
  }

  /** Changes only what differs, so that a resumed run gives a sync client nothing to upload. */
  private Stat keepAttributes(OpenEntry original, OpenEntry copy, String path) throws IOException {
    Stat wanted = original.stat();
    Stat now = copy.node().attributes();
    if (wanted.uid() != now.uid() || wanted.gid() != now.gid()) {
      wherePossible(() -> copy.node().setOwner(original.stat().owner()));
      now = copy.node().attributes(); // That clears the set-id bits.
    }
    if (wanted.permissions() != now.permissions()) {
      wherePossible(() -> copy.node().setMode(wanted.permissions()));
    }
    if (!wanted.modified().equals(now.modified())) {
      wherePossible(() -> copy.node().setTimes(wanted.accessed(), wanted.modified()));
    }
    now = copy.node().attributes();
    if (!lostAttributes
        && (wanted.permissions() != now.permissions()
            || !wanted.modified().equals(now.modified()))) {
      lostAttributes = true;
      note(Kind.ATTRIBUTES_LOST, path, "");
    }
    return now;
  }

  /** Only root gives files away, and FAT or a network share has no modes. */
  private static void wherePossible(Step change) throws IOException {
    Permissions.ifSupported(change, Errno.EINVAL);
  }

  private void progress(long inFile) {
    meter.show(new Meter.Reading(seenFiles, total.files(), seenBytes + inFile, total.bytes()));
  }

  private void note(Kind kind, String path, String detail) {
    notes.add(new Note(kind, path, detail));
  }
}
