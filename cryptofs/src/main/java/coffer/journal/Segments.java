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
import coffer.sgx.FileKind;
import coffer.sgx.MissingKeyException;
import coffer.sgx.Preamble;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;

/** The files of a vault's journal. Their names are not trusted, and reading leaves no trace. */
public final class Segments {
  public static final String FOLDER = "journal";

  // As for drafts under d/: sync clients skip such names.
  private static final String DRAFT = "~syncthing~coffer-";
  private static final int STORED_BLOCK = Version.BLOCK + 28;

  private final Limits limits = Limits.current;
  private final Place vault;
  // Both guarded by this.
  private final ByteBuffer plain = ByteBuffer.allocateDirect(2 * STORED_BLOCK);
  private final ByteBuffer stored = ByteBuffer.allocateDirect(2 * STORED_BLOCK);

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
    return stored - (stored / STORED_BLOCK + 1) * (STORED_BLOCK - Version.BLOCK);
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
    try (Descriptor file = place.open(Access.READ)) {
      return Body.decode(open(file, envelope, cryptor));
    } catch (MissingKeyException e) {
      throw new IOException("this device lacks a segment's key, or its header has been altered", e);
    } catch (AuthenticationFailedException | IllegalArgumentException _) {
      throw altered();
    }
  }

  /** Returns once the segment is durable. */
  Envelope write(Position last, Body body, boolean checkpoint, BatchCryptor cryptor, Notary notary)
      throws IOException {
    byte[] sealed = seal(body.encode(), cryptor);
    String bodyHash = Hashing.sha256().hashBytes(sealed).toString();
    Envelope envelope = Envelope.after(last, bodyHash, checkpoint, notary);
    Place folder = vault.resolve(FOLDER);
    if (folder.mkdir(0777)) {
      sync(vault.resolve("."));
    }
    Place draft = folder.resolve(DRAFT + UUID.randomUUID() + ".tmp");
    WholeFiles.replace(
        place(envelope),
        draft,
        0666,
        file -> {
          write(file, envelope.encode(), 0);
          write(file, sealed, Envelope.SIZE);
        });
    try {
      sync(folder);
    } catch (IOException _) {
      // Sync may have taken it already, so no other segment may take its place in the stream.
    }
    return envelope;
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

  private static void sync(Place folder) throws IOException {
    try (Descriptor opened = folder.open(Access.DIRECTORY)) {
      opened.sync(false);
    }
  }

  private synchronized byte[] seal(byte[] bytes, BatchCryptor cryptor) throws IOException {
    if (!cryptor.canWrite()) {
      throw new PosixException(Errno.EROFS);
    }
    FileHeader header = cryptor.newHeader(FileKind.JOURNAL);
    ByteBuffer head = cryptor.fileHeaderCryptor().encryptHeader(header);
    int size = head.remaining() + (int) cryptor.fileContentCryptor().ciphertextSize(bytes.length);
    ByteBuffer out = ByteBuffer.allocate(size).put(head);
    for (int at = 0; at <= bytes.length; at += Version.BLOCK) {
      int length = Math.min(Version.BLOCK, bytes.length - at);
      plain.clear().put(bytes, at, length).flip();
      cryptor.seal(header, at / Version.BLOCK, plain, length < Version.BLOCK, stored.clear());
      out.put(stored.flip());
    }
    return out.array();
  }

  /** A block at a time, so that what anyone without the key has added costs no time or memory. */
  private synchronized byte[] open(Descriptor file, Envelope envelope, BatchCryptor cryptor)
      throws IOException {
    long size = file.place().stat().size();
    int headerSize = cryptor.fileHeaderCryptor().headerSize();
    if (size > limits.segment()) {
      throw new IOException("a segment is larger than " + (limits.segment() >> 20) + " MiB");
    }
    Hasher hash = Hashing.sha256().newHasher();
    file.read(stored.clear().limit(headerSize), Envelope.SIZE);
    hash.putBytes(stored.flip().duplicate());
    FileHeader header = cryptor.readHeader(stored, FileKind.JOURNAL);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    byte[] block = new byte[(int) Math.min(size, Version.BLOCK)];
    for (long at = (long) Envelope.SIZE + headerSize, index = 0;
        at < size;
        at += STORED_BLOCK, index++) {
      file.read(stored.clear().limit((int) Math.min(STORED_BLOCK, size - at)), at);
      hash.putBytes(stored.flip().duplicate());
      cryptor.open(header, index, stored, plain.clear());
      plain.get(0, block, 0, plain.position());
      out.write(block, 0, plain.position());
    }
    if (!hash.hash().toString().equals(envelope.bodyHash())) {
      throw altered();
    }
    return out.toByteArray();
  }

  private static IOException altered() {
    return new IOException("a segment has been altered or cut, or has not fully arrived");
  }

  private List<Place.Child> children(Place folder, int most) throws IOException {
    try {
      return folder.children(most);
    } catch (PosixException e) {
      throw e.errno() == Errno.EOVERFLOW
          ? RefusedException.overLimit(
              FOLDER, String.format(Locale.ROOT, "%,d files", limits.files()))
          : e;
    }
  }

  private synchronized byte[] start(Place place) throws PosixException {
    try (Descriptor file = place.open(Access.READ)) {
      file.read(stored.clear().limit(Envelope.SIZE), 0);
      byte[] bytes = new byte[stored.position()];
      stored.get(0, bytes);
      return bytes;
    }
  }

  private synchronized void write(Descriptor file, byte[] bytes, long offset) throws IOException {
    for (int at = 0; at < bytes.length; at += stored.capacity()) {
      int length = Math.min(stored.capacity(), bytes.length - at);
      file.write(stored.clear().put(bytes, at, length).flip(), offset + at);
    }
  }
}
