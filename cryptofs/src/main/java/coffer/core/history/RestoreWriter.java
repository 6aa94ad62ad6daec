package coffer.core.history;

import coffer.core.history.Event.Kept;
import coffer.core.history.Past.Folder;
import coffer.core.history.Past.Old;
import coffer.core.history.Past.OnRecord;
import coffer.core.history.Past.Thing;
import coffer.core.history.Past.Unchanged;
import coffer.core.integrity.SealedAttributes;
import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.records.Life;
import coffer.core.shared.Assembly;
import coffer.core.shared.SharedStore;
import coffer.core.store.BlockScan.Sink;
import coffer.core.store.Entry;
import coffer.core.store.Storage;
import coffer.core.view.Spot;
import coffer.fs.DamageException;
import coffer.fs.ExtendedAttributes;
import coffer.fs.FileHandle;
import coffer.fs.History.Refusal;
import coffer.fs.Kind;
import coffer.fs.Namespace;
import coffer.journal.Attributes;
import coffer.posix.Owner;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes one file of a restore under a passing name, from wherever its contents are. */
record RestoreWriter(
    FileTree tree,
    PresentTree present,
    VersionReader reader,
    @Nullable SharedStore shared,
    Runnable pulse,
    Owner owner) {
  private interface Source {
    void readInto(Sink sink) throws IOException;
  }

  private record Draft(
      Kind kind, int mode, Timestamp modified, ExtendedAttributes extended, Source source) {}

  private static final int PRIVATE = 0600;

  /** {@code target} is where it is to go. */
  void draft(Thing thing, Inode scratch, String name, List<String> target) throws IOException {
    pulse.run();
    Draft draft = describe(thing);
    int mode = draft.mode;
    if (mode == Attributes.NO_MODE) { // The first release recorded none.
      mode =
          present.node(target) instanceof Inode now && now.kind() == Kind.FILE
              ? now.attributes().permissions()
              : PRIVATE;
    }
    Inode node;
    if (draft.kind == Kind.LINK) {
      ByteBuffer link = ByteBuffer.allocate(Inode.MAX_LINK_SIZE);
      draft.source.readInto((offset, plain) -> link.position((int) offset).put(plain));
      byte[] bytes = Arrays.copyOf(link.array(), link.position());
      node = present.hold(tree.namespace.createLink(scratch, name, bytes, owner));
    } else {
      Namespace.Created created = tree.namespace.createFile(scratch, name, mode, owner);
      node = present.hold(created.found());
      try (FileHandle file = created.handle()) {
        draft.source.readInto(
            (offset, plain) -> {
              pulse.run();
              file.write(offset, plain);
            });
      } catch (IOException e) {
        present.releaseLast();
        tree.namespace.unlink(scratch, name); // Now, since the disk may be full.
        throw e;
      }
    }
    if (!draft.extended.isEmpty()) {
      node.setExtendedAttributes(draft.extended);
    }
    node.setTimes(Timestamp.NOW, draft.modified);
  }

  /** Fails as drafting it would, for want of its contents. */
  void verify(Thing thing) throws IOException {
    describe(thing).source.readInto((_, _) -> pulse.run());
  }

  /** Gives what is there the attributes that it had. */
  void retouch(Inode node, Thing thing) throws IOException {
    Draft draft = thing instanceof Folder ? null : describe(thing);
    ExtendedAttributes extended =
        thing instanceof Folder folder ? folder.extended() : Objects.requireNonNull(draft).extended;
    int mode = thing instanceof Folder folder ? folder.mode() : Objects.requireNonNull(draft).mode;
    if (!extended.equals(node.extendedAttributes())) {
      node.setExtendedAttributes(extended);
    }
    if (mode != Attributes.NO_MODE && node.kind() != Kind.LINK) {
      node.setMode(mode);
    }
    if (draft != null) {
      node.setTimes(Timestamp.KEEP, draft.modified);
    }
  }

  /** Whether the file that is there now has these very contents, and can be read. */
  boolean holds(Spot spot, Life life) throws IOException {
    Entry entry = present.entry(spot);
    Storage storage = tree.storage;
    if (entry == null
        || entry.kind() != life.kind()
        || !(entry.payload().statIfExists() instanceof Stat stat
            && stat.size() == storage.geometry.storedSize(life.version().size()))) {
      return false;
    }
    boolean[] same = {true};
    try (Assembly then = Objects.requireNonNull(shared).contents.open(life.version())) {
      if (!(present.node(spot) instanceof Inode node)) {
        return false;
      }
      copy(
          node,
          (offset, now) -> {
            pulse.run();
            ByteBuffer old = ByteBuffer.allocate(now.remaining());
            then.read(offset, old);
            same[0] &= old.flip().equals(now);
          });
      return same[0];
    } catch (DamageException | Refusal _) {
      return false;
    }
  }

  /** Whether a file with those contents has other attributes now. */
  boolean differs(Spot spot, Life life) throws IOException {
    Inode node = Objects.requireNonNull(present.node(spot));
    Draft then = describe(new OnRecord(life));
    Stat now = node.attributes();
    return (then.mode != Attributes.NO_MODE
            && then.kind != Kind.LINK
            && then.mode != now.permissions())
        || (life.attributes().modified() != null && !then.modified.equals(now.modified()))
        || !then.extended.equals(node.extendedAttributes());
  }

  private Draft describe(Thing thing) throws IOException {
    return switch (thing) {
      case Old(Kept version) ->
          new Draft(
              version.kind(),
              version.mode(),
              version.modified(),
              version.extended(),
              sink -> read(version, sink));
      case OnRecord(Life life) ->
          new Draft(
              life.kind(),
              life.attributes().mode(),
              life.modified(),
              new SealedAttributes(tree.storage.format.cryptor())
                  .open(life.attributes().extended(), ""),
              sink -> read(life, sink));
      case Unchanged(Spot now) -> {
        Inode file = present.node(now);
        if (file == null || file.kind() == Kind.DIRECTORY) {
          throw new Refusal(Messages.get("restore.takenAway"));
        }
        Stat stat = file.attributes();
        yield new Draft(
            file.kind(),
            stat.permissions(),
            stat.modified(),
            file.extendedAttributes(),
            sink -> copy(file, sink));
      }
      default -> throw new IllegalArgumentException();
    };
  }

  /** If this device no longer has all of it, the pieces may. */
  private void read(Kept version, Sink sink) throws IOException {
    try {
      reader.read(version, sink);
    } catch (Refusal first) {
      if (shared == null || !(new RecordedVersions(shared).lifeOf(version) instanceof Life life)) {
        throw first;
      }
      try {
        read(life, sink);
      } catch (Refusal _) {
        throw first;
      }
    }
  }

  private void read(Life life, Sink sink) throws IOException {
    try (Assembly assembly = Objects.requireNonNull(shared).contents.open(life.version())) {
      assembly.readAll(sink);
    }
  }

  private static void copy(Inode source, Sink sink) throws IOException {
    if (source.kind() == Kind.LINK) {
      sink.take(0, ByteBuffer.wrap(source.readLink()));
      return;
    }
    try (FileHandle file = source.open(false, false)) {
      for (long at = 0; ; at += FileHandle.MAX_READ) {
        ByteBuffer read = file.read(at, FileHandle.MAX_READ);
        int length = read.remaining();
        sink.take(at, ByteBuffer.allocate(length).put(read).flip());
        if (length < FileHandle.MAX_READ) {
          return;
        }
      }
    }
  }
}
