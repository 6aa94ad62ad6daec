package coffer.journal;

import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.posix.RefusedException;
import coffer.posix.Stat;
import coffer.sgx.BatchCryptor;
import coffer.sgx.Preamble;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/** The files of a vault's journal. Their names are not trusted, and reading leaves no trace. */
public final class Segments {
  public static final String FOLDER = "journal";

  // As for drafts under d/: sync clients skip such names.
  private static final String DRAFT = "~syncthing~coffer-";

  private final Limits limits = Limits.current;
  private final Place vault;
  private final SealedBody bodies = new SealedBody();

  public Segments(Place vault) {
    this.vault = vault;
  }

  /** Also those in a sync client's copies of the folder; none of its temporary files. */
  public List<Place> list() throws IOException {
    List<Place> files = new ArrayList<>();
    var _ = list(files);
    return files;
  }

  /** The most plain bytes that a segment can hold and still be read. */
  long capacity(BatchCryptor cryptor) {
    long stored =
        (long) limits.segment() - Envelope.SIZE - cryptor.fileHeaderCryptor().headerSize();
    return stored - (stored / SealedBody.BLOCK + 1) * (SealedBody.BLOCK - Version.BLOCK);
  }

  /** How many more files the journal can take and still be read. */
  int room() throws IOException {
    return list(new ArrayList<>());
  }

  private int list(List<Place> files) throws IOException {
    int room = limits.files();
    for (Place.Child folder : vault.children()) {
      if (folder.isFolder() && folder.name().startsWith(FOLDER)) {
        for (Place.Child child : children(vault.resolve(folder.name()), room)) {
          room--;
          String name = child.name();
          if (!child.isFolder()
              && name.contains(".seg")
              && Character.isLetterOrDigit(name.charAt(0))
              && !name.endsWith(".tmp")
              && !name.endsWith(".partial")) {
            files.add(vault.resolve(folder.name()).resolve(name));
          }
        }
      }
    }
    return room;
  }

  /** Not verified. Empty if the file is gone, or does not start with one. */
  public Optional<Envelope> envelope(Place file) throws IOException {
    try {
      return Envelope.parse(start(file));
    } catch (PosixException e) {
      if (e.errno() == Errno.EMFILE) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** Whether it starts as a later format would, and is not one of ours with that byte damaged. */
  boolean isNewer(Place file) {
    try {
      byte[] start = start(file);
      return Preamble.isNewer(start)
          && Envelope.parse(Preamble.asCurrent(start))
              .filter(ours -> file.name().contains(ours.hash()))
              .isEmpty();
    } catch (PosixException _) {
      return false;
    }
  }

  /** Fails, with the reason for a user, unless the body is the one that the envelope names. */
  public Body body(Place place, Envelope envelope, BatchCryptor cryptor) throws IOException {
    List<Change> changes = new ArrayList<>();
    List<Change> heads = new ArrayList<>();
    return read(place, envelope, cryptor, changes::add, heads::add).with(changes, heads);
  }

  /** The same without its heads, which go to {@code heads} and count only once it returns. */
  Body body(Place place, Envelope envelope, BatchCryptor cryptor, Consumer<Change> heads)
      throws IOException {
    List<Change> changes = new ArrayList<>();
    return read(place, envelope, cryptor, changes::add, heads).with(changes, List.of());
  }

  /** The same without its changes too. */
  Body read(
      Place place,
      Envelope envelope,
      BatchCryptor cryptor,
      Consumer<Change> changes,
      Consumer<Change> heads)
      throws IOException {
    try (Descriptor file = place.open(Access.READ)) {
      return read(file, 0, file.place().stat().size(), envelope, cryptor, changes, heads);
    }
  }

  /** The same for a segment that takes {@code length} bytes of a file from {@code start}. */
  public Body read(
      Descriptor file,
      long start,
      long length,
      Envelope envelope,
      BatchCryptor cryptor,
      Consumer<Change> changes,
      Consumer<Change> heads)
      throws IOException {
    if (length > limits.segment()) {
      throw new IOException(Messages.get("segment.tooLarge", limits.segment() >> 20));
    }
    try (SealedBody.Input in = bodies.open(file, start, start + length, cryptor)) {
      try {
        return Body.decode(in, changes, heads);
      } finally {
        in.requireHash(envelope.bodyHash()); // Until then, even a refusal may be a forger's.
      }
    }
  }

  /** Returns once the segment is durable. */
  Envelope write(
      Position last, Iterable<byte[]> body, boolean checkpoint, BatchCryptor cryptor, Notary notary)
      throws IOException {
    if (!cryptor.canWrite()) {
      throw new PosixException(Errno.EROFS);
    }
    Place folder = vault.resolve(FOLDER);
    if (folder.mkdir(0777)) {
      vault.resolve(".").syncFolder();
    }
    Place draft = folder.resolve(DRAFT + UUID.randomUUID() + ".tmp");
    WholeFiles.Maker<Envelope> contents =
        file -> {
          Envelope made =
              Envelope.after(last, bodies.seal(body, file, cryptor), checkpoint, notary);
          bodies.write(file, made.encode());
          return made;
        };
    Envelope envelope = WholeFiles.replace(draft, 0666, contents, this::place);
    try {
      folder.syncFolder();
    } catch (IOException _) {
      // Sync may have taken it already, so no other segment may take its place in the stream.
    }
    return envelope;
  }

  /** Makes all of the vault's folder durable. */
  void syncVault() throws IOException {
    try (Descriptor opened = vault.resolve(".").open(Access.DIRECTORY)) {
      opened.syncFileSystem();
    }
  }

  Place place(Envelope envelope) {
    return vault.resolve(FOLDER).resolve(envelope.fileName());
  }

  /** Deletes the drafts that a crash left. */
  void sweep() throws IOException {
    Place folder = vault.resolve(FOLDER);
    boolean exists = folder.statIfExists() instanceof Stat stat && stat.isDirectory();
    for (String name : exists ? folder.list() : List.<String>of()) {
      if (name.startsWith(DRAFT)) {
        folder.resolve(name).unlink();
      }
    }
  }

  private List<Place.Child> children(Place folder, int most) throws IOException {
    try {
      return folder.children(most);
    } catch (PosixException e) {
      throw e.errno() == Errno.EOVERFLOW
          ? RefusedException.overLimit(FOLDER, Messages.get("limit.files", limits.files()))
          : e;
    }
  }

  private byte[] start(Place place) throws PosixException {
    try (Descriptor file = place.open(Access.READ)) {
      return bodies.read(file, Envelope.SIZE);
    }
  }
}
