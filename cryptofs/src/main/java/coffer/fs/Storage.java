package coffer.fs;

import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The vault's folder and its keys: reads and writes the small files that give it structure. */
final class Storage {
  static final int FILE_MODE = 0666;
  static final int DIRECTORY_MODE = 0777;

  final Descriptor vault;
  final Format format;
  final Geometry geometry;
  final Folders folders;
  final Drafts drafts;
  final NewHeaders headers;
  final Membership membership;

  /** Set once, before anything is written, unless the vault is read-only. */
  @Nullable UndoLog undo;

  /** Set once, before anything is read. */
  volatile TreeObserver observer = TreeObserver.NONE;

  /** Whether the vault is read-only, and a crash has yet to be settled. */
  boolean unsettled;

  // Small files written, and how many of them are known to be durable. A file's fsync is worth
  // nothing while the directory id or the long name that leads to it can still be lost.
  private final AtomicLong written = new AtomicLong();
  private final AtomicLong durable = new AtomicLong();

  Storage(Descriptor vault, Format format) {
    this.vault = vault;
    this.format = format;
    this.membership = new Membership(format.notary());
    this.geometry = new Geometry(format.cryptor());
    this.folders = new Folders(vault.place().resolve(Directories.DATA));
    this.headers = new NewHeaders(format.cryptor());
    this.drafts = new Drafts(vault.place().resolve(Directories.DATA));
  }

  ContentFile contents(FileKind kind, Descriptor backing, Supplier<String> storedPath) {
    UndoWriter guard = new UndoWriter(undo, this, backing);
    return new ContentFile(
        format.cryptor(), geometry, kind, backing, guard, observer.verifier(backing), storedPath);
  }

  /** For a file that takes its place only once it is whole and durable. */
  ContentFile draft(Descriptor backing, Supplier<String> storedPath) {
    UndoWriter guard = new UndoWriter(null, this, backing);
    return new ContentFile(
        format.cryptor(),
        geometry,
        FileKind.CONTENTS,
        backing,
        guard,
        observer.verifier(backing),
        storedPath);
  }

  /** For a file that is only read, or written once within {@link #changing}. */
  ContentFile unguarded(FileKind kind, Descriptor backing, Supplier<String> storedPath) {
    UndoWriter guard = new UndoWriter(null, this, backing);
    return new ContentFile(format.cryptor(), geometry, kind, backing, guard, null, storedPath);
  }

  /** Runs a change of entries as one, within a time that the next mount will know of. */
  <T> T changing(boolean createsFiles, Operation<T> change) throws IOException {
    UndoLog log = undo;
    if (log == null) {
      return change.run();
    }
    if (createsFiles) {
      log.enter();
    } else {
      log.enterIfPossible();
    }
    try {
      return change.run();
    } finally {
      log.leave();
    }
  }

  byte[] readSealed(Place place, FileKind kind, int maxSize) throws IOException {
    try (Descriptor backing = place.open(Access.READ)) {
      ContentFile file = unguarded(kind, backing, place::path);
      file.load();
      return toArray(file.read(0, maxSize + 1), place, maxSize);
    }
  }

  byte[] readClear(Place place, int maxSize) throws IOException {
    try (Descriptor backing = place.open(Access.READ)) {
      ByteBuffer bytes = Buffers.stored().limit(maxSize + 1);
      backing.read(bytes, 0);
      return toArray(bytes.flip(), place, maxSize);
    }
  }

  void createSealed(Place place, FileKind kind, byte[] bytes) throws IOException {
    create(place, backing -> unguarded(kind, backing, place::path).create(ByteBuffer.wrap(bytes)));
  }

  void createClear(Place place, byte[] bytes) throws IOException {
    create(place, backing -> backing.write(Buffers.stored().put(bytes).flip(), 0));
  }

  /** Notes a change that a file's own fsync would not make durable. */
  void structureChanged() {
    written.incrementAndGet();
  }

  boolean isStructureDurable() {
    return durable.get() >= written.get();
  }

  /** Returns what to run once all that has been written so far is durable. */
  Operation<?> noteStructure() {
    long target = written.get();
    return () -> durable.accumulateAndGet(target, Math::max);
  }

  /** Makes every small file written so far durable. */
  void syncStructure() throws IOException {
    if (!isStructureDurable()) {
      Operation<?> done = noteStructure();
      vault.syncFileSystem();
      done.run();
    }
  }

  private interface Filler {
    void fill(Descriptor backing) throws IOException;
  }

  private void create(Place place, Filler filler) throws IOException {
    changing(
        true,
        () -> {
          Descriptor backing = place.create(FILE_MODE);
          try (backing) {
            filler.fill(backing);
            return place;
          } catch (IOException e) {
            place.unlink();
            throw e;
          }
        });
    structureChanged();
  }

  private static byte[] toArray(ByteBuffer bytes, Place place, int maxSize) throws DamageException {
    if (bytes.remaining() > maxSize) {
      throw new DamageException(place.path(), "the file is too large for what it should hold");
    }
    byte[] array = new byte[bytes.remaining()];
    bytes.get(array);
    return array;
  }
}
