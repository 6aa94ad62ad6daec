package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.History;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import java.io.IOException;

/** Answers a request to translate a path, in whichever process has the keys. */
final class PathLookup {
  private PathLookup() {}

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
