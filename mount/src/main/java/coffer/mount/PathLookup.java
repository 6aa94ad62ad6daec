package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.History;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Path;

/** Answers a request to translate a path, in whichever process has the keys. */
final class PathLookup {
  private final CryptoFileSystem served;
  private final Path vault;
  private boolean stopped;

  PathLookup(CryptoFileSystem served, Path vault) {
    this.served = served;
    this.vault = vault;
  }

  /** For a vault process, which may be locked meanwhile. */
  synchronized String serve(Control.Command direction, String path) throws VaultException {
    if (stopped) {
      throw Jobs.interrupted(vault);
    }
    return locate(served, direction, path);
  }

  /** Waits for a lookup under way, and lets no other start: its keys are about to be wiped. */
  synchronized void stop() {
    stopped = true;
  }

  static String locate(CryptoFileSystem fs, Control.Command direction, String path)
      throws VaultException {
    try {
      return direction == Control.Command.TO_PLAIN
          ? fs.locator().toPlain(path)
          : toStored(fs, path);
    } catch (DamageException e) {
      throw Jobs.damaged(e.storedPath(), e);
    } catch (IOException e) {
      if (e instanceof PosixException posix && posix.errno() == Errno.ENOENT) {
        throw new VaultException(Messages.get("locate.noMatch", path));
      }
      throw VaultException.failed(Messages.get("cannot.locate", path), e);
    }
  }

  private static String toStored(CryptoFileSystem fs, String path) throws IOException {
    try {
      return fs.locator().toStored(path);
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT);
      try {
        return new History(fs).storedPathOf(path);
      } catch (History.Refusal _) {
        throw e;
      }
    }
  }
}
