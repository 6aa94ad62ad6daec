package coffer.core.nodes;

import coffer.core.store.Directory;
import coffer.core.store.Folders;
import coffer.core.store.Storage;
import coffer.fs.Alert;
import coffer.journal.Notary;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Keeps an unlocked vault with its folder. One that is moved is followed. One that is deleted or
 * put in the trash takes no writes, until it or a copy of it is back at its path.
 */
final class VaultFolder {
  // The places that the XDG trash specification names.
  private static final Pattern TRASH =
      Pattern.compile(".*/(Trash|\\.Trash-\\d+|\\.Trash/\\d+)/files/.+", Pattern.DOTALL);

  private enum State {
    PRESENT,
    TRASHED,
    GONE,
    /** It has been moved and is followed, and a copy has appeared at its path. */
    DOUBLED
  }

  private final Path path;
  private final Storage storage;
  private final Directory root;

  // Both written under this monitor.
  private volatile State state = State.PRESENT;
  private volatile long nextLook = System.nanoTime();

  VaultFolder(Path path, Storage storage, Directory root) {
    this.path = path;
    this.storage = storage;
    this.root = root;
  }

  /** Looks where the folder is, unless it has just done so. */
  void poll() {
    if (System.nanoTime() - nextLook >= 0) {
      look();
    }
  }

  void requireWritable() throws PosixException {
    poll();
    if (state == State.TRASHED) {
      throw new PosixException(Errno.EROFS);
    }
  }

  Optional<Alert> alert() {
    look();
    return switch (state) {
      case PRESENT -> Optional.empty();
      case TRASHED ->
          alert(Messages.get("vault.trashed"), Messages.get("vault.trashed.advice", path));
      case DOUBLED ->
          Optional.of(
              new Alert(
                  Alert.Kind.FOLDER_GONE,
                  "/",
                  "",
                  Messages.get("vault.moved", path),
                  Messages.get("vault.moved.advice")));
      case GONE -> alert(Messages.get("vault.gone"), Messages.get("vault.gone.advice", path));
    };
  }

  synchronized void look() {
    try {
      Path now = Files.readSymbolicLink(storage.vault.procPath());
      boolean moved = !now.equals(path);
      boolean trashed = moved && TRASH.matcher(now.toString()).matches();
      boolean gone = !storage.folders.isPresent();
      // The name of its top directory's folder comes from the keys, so no other vault has it.
      boolean hasTwin = (moved || gone) && Files.isDirectory(path.resolve(root.regular().path()));
      if (hasTwin && (gone || trashed) && takeOver()) {
        state = State.PRESENT;
      } else {
        state =
            gone ? State.GONE : trashed ? State.TRASHED : hasTwin ? State.DOUBLED : State.PRESENT;
      }
    } catch (IOException _) {
      // The next look tries again.
    }
    nextLook = System.nanoTime() + Folders.TRUST_NANOS;
  }

  /** Not while another process is using that copy. */
  private boolean takeOver() throws IOException {
    try (Descriptor returned = Descriptor.openDirectory(path)) {
      if (isOpenHere(returned)) { // Only what was in it had gone.
        storage.folders.forget();
        return true;
      }
      if (!returned.tryLockWherePossible()) {
        return false;
      }
      storage.vault.become(returned);
      if (storage.format.notary() instanceof Notary notary) {
        notary.follow(returned);
      }
    }
    storage.folders.forget();
    return true;
  }

  private boolean isOpenHere(Descriptor folder) throws IOException {
    return Files.isSameFile(folder.procPath(), storage.vault.procPath());
  }

  private Optional<Alert> alert(String problem, String advice) {
    return Optional.of(new Alert(Alert.Kind.FOLDER_GONE, "/", "", problem, advice));
  }
}
