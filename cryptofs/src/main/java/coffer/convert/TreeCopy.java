package coffer.convert;

import static coffer.core.store.Permissions.OWNER_ALL;

import coffer.convert.Original.Child;
import coffer.convert.Outcome.Kind;
import coffer.convert.Outcome.Note;
import coffer.core.store.Names;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Meter;
import coffer.fs.Name;
import coffer.fs.Namespace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One pass over the source, which writes what the target lacks. It removes nothing there: what the
 * source no longer has may have been deleted because it was copied.
 */
final class TreeCopy {
  private final Source source;
  private final Target target;
  private final Namespace namespace;
  private final Totals total;
  private final Meter meter;
  private final List<Note> notes = new ArrayList<>();
  private final AttributeCopy attributes = new AttributeCopy(notes::add);
  private final FileCopy fileCopy;
  private final Set<Original.Id> above = new HashSet<>();
  private long seenFiles;
  private long seenBytes;
  private long files;
  private long bytes;
  private long written;

  /** Takes over what the pass before it did and this one will not meet again. */
  TreeCopy(Source source, Target target, Totals total, Meter meter, @Nullable TreeCopy before) {
    this.source = source;
    this.target = target;
    this.namespace = target.fs.namespace();
    this.total = total;
    this.meter = meter;
    fileCopy = new FileCopy(target, attributes, notes::add, this::progress);
    if (before != null) {
      written = before.written;
      before.notes.stream().filter(note -> note.kind() == Kind.KEPT_BOTH).forEach(notes::add);
    }
  }

  /** Leaves the top folder's own attributes for {@link #finish}. */
  void run() throws IOException {
    Original top = Source.read(source::top);
    fill(top, list(top, ""), target.top, "", "");
    notes.addAll(source.unmet(notes));
  }

  Outcome finish() throws IOException {
    leave(Source.read(source::top), target.top, "/");
    return new Outcome(files, bytes, Math.min(files, written), List.copyOf(notes));
  }

  private List<Child> list(Original directory, String path) throws Source.Unreadable {
    return source.list(
        directory,
        damage ->
            note(Kind.DAMAGED, path + "/?", damage.getMessage() + ": " + damage.storedPath()));
  }

  private void fill(Original from, List<Child> children, OpenEntry to, String path, String copyPath)
      throws IOException {
    NewNames names =
        new NewNames(children.stream().map(Child::name).toList(), namespace.takesOnlyText());
    if (target.isNew) {
      for (Name name : namespace.list(to.node())) {
        if (!names.isTaken(name.plain()) && !target.isOwnFile(name.plain())) {
          note(Kind.ONLY_IN_NEW, path + '/' + name.plain(), "");
        }
      }
    }
    above.add(from.id());
    for (Child child : children) {
      String name = names.of(child.name());
      copy(
          child,
          new Destination(to, names, name, path + '/' + child.name(), copyPath + '/' + name));
    }
    above.remove(from.id());
  }

  private void copy(Child child, Destination to) throws IOException {
    try (Original original = child.open();
        OpenEntry existing = target.find(to.folder(), to.name())) {
      if (original.stat().isDirectory()) {
        copyFolder(original, existing, to);
      } else {
        copyFile(original, existing, to);
      }
      if (!Names.composed(to.name()).equals(Names.composed(child.name()))) {
        note(
            to.names().canHold(child.name()) ? Kind.RENAMED : Kind.RESPELLED, to.path(), to.name());
      }
    } catch (Source.Unreadable e) {
      target.draft.discard();
      note(e.kind, to.path(), String.valueOf(e.getMessage()));
    }
    progress(0);
  }

  private void copyFolder(Original original, @Nullable OpenEntry existing, Destination to)
      throws IOException {
    if (above.contains(original.id())) {
      throw Source.loop();
    }
    if (above.size() > CryptoFileSystem.MAX_DEPTH) {
      throw Source.tooDeep();
    }
    List<Child> children = list(original, to.path());
    if (existing != null && existing.stat().isDirectory()) {
      target.enter(existing);
      fill(original, children, existing, to.path(), to.copyPath());
      leave(original, existing, to.path());
      return;
    }
    if (existing != null) {
      notes.add(to.setAside());
    }
    var found =
        namespace.createDirectory(
            to.folder().node(), to.name(), OWNER_ALL, original.stat().owner());
    try (OpenEntry made = new OpenEntry(target.fs, found)) {
      target.enter(made);
      fill(original, children, made, to.path(), to.copyPath());
      leave(original, made, to.path());
    }
  }

  /** Gives a folder that is full its original's attributes, or else its own mode back. */
  private void leave(Original original, OpenEntry folder, String path) throws IOException {
    if (target.mayDescribe(folder)) {
      attributes.update(original, folder, path);
      return;
    }
    folder.undoMakeWritable();
    if (!AttributeCopy.agree(original, folder)) {
      note(Kind.ALREADY_THERE, path, "");
    }
  }

  private void copyFile(Original original, @Nullable OpenEntry existing, Destination to)
      throws IOException {
    try {
      written += fileCopy.copy(original, existing, to) ? 1 : 0;
      files++;
      bytes += original.stat().size();
    } finally {
      seenFiles++;
      seenBytes += original.stat().size();
    }
  }

  private void progress(long inFile) {
    meter.show(new Meter.Reading(seenFiles, total.files(), seenBytes + inFile, total.bytes()));
  }

  private void note(Kind kind, String path, String detail) {
    notes.add(new Note(kind, path, detail));
  }
}
