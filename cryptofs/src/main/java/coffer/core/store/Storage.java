package coffer.core.store;

import coffer.core.content.BlockVerifier;
import coffer.core.content.Buffers;
import coffer.core.content.ContentFile;
import coffer.core.content.Geometry;
import coffer.core.content.WriteGuard;
import coffer.fs.DamageException;
import coffer.fs.Format;
import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.sgx.FileKind;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The vault's folder and its keys: reads and writes the small files that give it structure. */
public final class Storage {
  static final int FILE_MODE = 0666;
  public static final int DIRECTORY_MODE = 0777;

  /** Beside {@code d/}, where no reader looks: what a repair or an acceptance has set aside. */
  public static final String QUARANTINE = "quarantine";

  public final Descriptor vault;
  public final Format format;
  public final Geometry geometry;
  public final Folders folders;
  public final Drafts drafts;
  public final Membership membership;
  public final BackingStore backingStore;
  public final StructureSync structure;
  public final CrashSafety crashSafety;

  private final WriteGuard noGuard;

  /** With nothing prepared for a crash. */
  public Storage(Descriptor vault, Format format) {
    this(vault, format, new StructureSync(vault), new CrashSafety.None(false));
  }

  public Storage(
      Descriptor vault, Format format, StructureSync structure, CrashSafety crashSafety) {
    this.vault = vault;
    this.format = format;
    this.structure = structure;
    this.crashSafety = crashSafety;
    this.membership = new Membership(format.notary());
    this.backingStore = new BackingStore(vault);
    this.geometry = new Geometry(format.cryptor());
    this.folders = new Folders(vault.place().resolve(Directories.DATA));
    this.drafts = new Drafts(vault.place().resolve(Directories.DATA));
    this.noGuard = new WriteGuard.None(format.cryptor(), crashSafety.hasUnmendedCrash());
  }

  public ContentFile contents(
      Descriptor backing, @Nullable BlockVerifier verifier, Supplier<String> storedPath) {
    WriteGuard guard = Objects.requireNonNullElse(crashSafety.guard(backing), noGuard);
    return new ContentFile(
        format.cryptor(), geometry, FileKind.CONTENTS, backing, guard, verifier, storedPath);
  }

  /** For a file that takes its place only once it is whole and durable. */
  public ContentFile draft(
      Descriptor backing, @Nullable BlockVerifier verifier, Supplier<String> storedPath) {
    return new ContentFile(
        format.cryptor(), geometry, FileKind.CONTENTS, backing, noGuard, verifier, storedPath);
  }

  /** For a file that is only read, or written once within {@link CrashSafety#changing}. */
  public ContentFile unguarded(FileKind kind, Descriptor backing, Supplier<String> storedPath) {
    return new ContentFile(format.cryptor(), geometry, kind, backing, noGuard, null, storedPath);
  }

  public byte[] readSealed(Place place, FileKind kind, int maxSize) throws IOException {
    try (Descriptor backing = place.open(Access.READ)) {
      ContentFile file = unguarded(kind, backing, place::path);
      file.load();
      return toArray(file.read(0, maxSize + 1), place, maxSize);
    }
  }

  byte[] readClear(Place place, int maxSize) throws IOException {
    try (Descriptor backing = place.open(Access.READ)) {
      return toArray(backing.readAt(0, maxSize + 1, Buffers.stored()), place, maxSize);
    }
  }

  public void createSealed(Place place, FileKind kind, byte[] bytes) throws IOException {
    create(place, backing -> unguarded(kind, backing, place::path).create(ByteBuffer.wrap(bytes)));
  }

  void createClear(Place place, byte[] bytes) throws IOException {
    create(place, backing -> backing.write(Buffers.stored().put(bytes).flip(), 0));
  }

  private void create(Place place, WholeFiles.Filler filler) throws IOException {
    crashSafety.changing(
        true,
        () -> {
          WholeFiles.create(place, FILE_MODE, filler);
          return place;
        });
    structure.changed();
  }

  private static byte[] toArray(ByteBuffer bytes, Place place, int maxSize) throws DamageException {
    if (bytes.remaining() > maxSize) {
      throw new DamageException(place.path(), Messages.get("file.tooLarge"));
    }
    byte[] array = new byte[bytes.remaining()];
    bytes.get(array);
    return array;
  }
}
