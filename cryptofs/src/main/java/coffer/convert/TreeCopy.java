package coffer.convert;

import static coffer.core.store.Permissions.OWNER_ALL;

import coffer.convert.Original.Child;
import coffer.convert.Outcome.Kind;
import coffer.convert.Outcome.Note;
import coffer.core.content.Step;
import coffer.fs.Meter;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.internal.PlainNames;
import com.google.common.io.Closer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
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
  private final DepthFirstWalk walk = new DepthFirstWalk();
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
    List<Child> children = list(top, "");
    try (walk) {
      walk.enter(top, children, filler(children, target.top, "", ""), () -> {}, () -> {});
      walk.run();
    }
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

  /** What copies these into a folder. */
  private DepthFirstWalk.Visitor filler(
      List<Child> children, OpenEntry to, String path, String copyPath) throws IOException {
    NewNames names =
        new NewNames(children.stream().map(Child::name).toList(), namespace.takesOnlyText());
    if (target.isNew) {
      for (Name name : namespace.list(to.node())) {
        if (!names.isTaken(name.plain()) && !target.isOwnFile(name.plain())) {
          note(Kind.ONLY_IN_NEW, path + '/' + name.plain(), "");
        }
      }
    }
    return child -> {
      String name = names.of(child.name());
      copy(
          child,
          new Destination(to, names, name, path + '/' + child.name(), copyPath + '/' + name));
    };
  }

  private void copy(Child child, Destination to) throws IOException {
    Closer held = Closer.create();
    boolean entered = false;
    try {
      Original original = held.register(child.open());
      OpenEntry existing = held.register(target.find(to.folder(), to.name()));
      if (original.stat().isDirectory()) {
        walk.requireEnterable(original);
        List<Child> children = list(original, to.path());
        OpenEntry copy =
            existing != null && existing.stat().isDirectory()
                ? existing
                : held.register(makeFolder(original, existing, to));
        target.enter(copy);
        Step after =
            () -> {
              leave(original, copy, to.path());
              noteNewName(child, to);
            };
        walk.enter(
            original, children, filler(children, copy, to.path(), to.copyPath()), after, held);
        entered = true;
      } else {
        copyFile(original, existing, to);
        noteNewName(child, to);
      }
    } catch (Source.Unreadable e) {
      target.draft.discard();
      note(e.kind, to.path(), String.valueOf(e.getMessage()));
    } finally {
      if (!entered) {
        held.close();
      }
    }
    progress(0);
  }

  private void noteNewName(Child child, Destination to) {
    if (!PlainNames.composed(to.name()).equals(PlainNames.composed(child.name()))) {
      note(to.names().canHold(child.name()) ? Kind.RENAMED : Kind.RESPELLED, to.path(), to.name());
    }
  }

  private OpenEntry makeFolder(Original original, @Nullable OpenEntry existing, Destination to)
      throws IOException {
    if (existing != null) {
      notes.add(to.setAside());
    }
    return new OpenEntry(
        target.fs,
        namespace.createDirectory(
            to.folder().node(), to.name(), OWNER_ALL, original.stat().owner()));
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
