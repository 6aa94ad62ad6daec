package coffer.journal;

import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import com.google.common.hash.Hashing;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;

/** The files of a vault's journal. Their names are not trusted, and reading leaves no trace. */
public final class Segments {
  public static final String FOLDER = "journal";

  // As for drafts under d/: sync clients skip such names.
  private static final String DRAFT = "~syncthing~coffer-";
  private static final int MAX_SIZE = 512 << 20;
  private static final int STORED_BLOCK = Version.BLOCK + 28;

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
    for (Place.Child folder : vault.children()) {
      if (folder.isFolder() && folder.name().startsWith(FOLDER)) {
        for (Place.Child child : vault.resolve(folder.name()).children()) {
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
    return files;
  }

  /** Not verified. Empty if the file is gone, or does not start with one. */
  public Optional<Envelope> envelope(Place file) throws IOException {
    try {
      return Envelope.parse(read(file, 0, Envelope.SIZE));
    } catch (PosixException e) {
      if (e.errno() == Errno.EMFILE) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** Fails, with the reason for a user, unless the body is the one that the envelope names. */
  public Body body(Place file, Envelope envelope, BatchCryptor cryptor) throws IOException {
    byte[] sealed = read(file, Envelope.SIZE, MAX_SIZE);
    if (!Hashing.sha256().hashBytes(sealed).toString().equals(envelope.bodyHash())) {
      throw new IOException("a segment has been altered or cut, or has not fully arrived");
    }
    try {
      return Body.decode(open(sealed, cryptor));
    } catch (AuthenticationFailedException | IllegalArgumentException e) {
      throw new IOException("this device lacks a segment's key", e);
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
    } else if (!folder.stat().isDirectory()) { // A link could lead out of the vault.
      throw new PosixException(Errno.ENOTDIR);
    }
    Place draft = folder.resolve(DRAFT + UUID.randomUUID() + ".tmp");
    try {
      try (Descriptor file = draft.create(0666)) {
        write(file, envelope.encode(), 0);
        write(file, sealed, Envelope.SIZE);
        file.sync(false);
      }
      draft.renameOver(place(envelope));
    } catch (IOException e) {
      draft.unlink();
      throw e;
    }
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
    for (String name : folder.statIfExists() == null ? List.<String>of() : folder.list()) {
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

  private synchronized byte[] open(byte[] sealed, BatchCryptor cryptor) {
    int start = cryptor.fileHeaderCryptor().headerSize();
    FileHeader header = cryptor.readHeader(ByteBuffer.wrap(sealed), FileKind.JOURNAL);
    long size = cryptor.fileContentCryptor().cleartextSize(sealed.length - start);
    ByteBuffer out = ByteBuffer.allocate((int) size);
    for (int at = start; at < sealed.length; at += STORED_BLOCK) {
      stored.clear().put(sealed, at, Math.min(STORED_BLOCK, sealed.length - at)).flip();
      cryptor.open(header, (at - start) / STORED_BLOCK, stored, plain.clear());
      out.put(plain.flip());
    }
    return out.array();
  }

  private synchronized byte[] read(Place place, long from, int most) throws IOException {
    try (Descriptor file = place.open(Access.READ)) {
      if (!file.place().stat().isRegular()) {
        throw new PosixException(Errno.EINVAL);
      }
      ByteArrayOutputStream all = new ByteArrayOutputStream();
      byte[] chunk = new byte[Math.min(most, stored.capacity())];
      do {
        file.read(
            stored.clear().limit(Math.min(chunk.length, most - all.size())), from + all.size());
        stored.get(0, chunk, 0, stored.position());
        all.write(chunk, 0, stored.position());
      } while (!stored.hasRemaining() && all.size() < most);
      return all.toByteArray();
    }
  }

  private synchronized void write(Descriptor file, byte[] bytes, long offset) throws IOException {
    for (int at = 0; at < bytes.length; at += stored.capacity()) {
      int length = Math.min(stored.capacity(), bytes.length - at);
      file.write(stored.clear().put(bytes, at, length).flip(), offset + at);
    }
  }
}
