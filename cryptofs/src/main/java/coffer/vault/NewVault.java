package coffer.vault;

import coffer.sgx.Password;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The folder of a vault that is being made. Closing it unfinished takes back what it made. */
final class NewVault implements AutoCloseable {
  final Path path;

  private final List<Path> made = new ArrayList<>();
  private boolean madeFolder;

  NewVault(Path folder, DeviceHome home, Password password) throws VaultException {
    Vault.checkNewPassword(password);
    Vault.checkNewFolder(folder, home);
    path = SafeFiles.canonical(folder);
    try {
      madeFolder = Files.notExists(path);
      Files.createDirectories(path);
      // Of two creators in one folder, only one gets past this.
      made.add(Files.createDirectory(path.resolve("d")));
    } catch (IOException e) {
      throw failed(e);
    }
  }

  /** Names a file or folder that the caller is about to make. */
  Path claim(Path fresh) {
    made.add(fresh);
    return fresh;
  }

  void finish() {
    made.clear();
    madeFolder = false;
  }

  VaultException failed(IOException cause) {
    return VaultException.cannot("create a vault in " + path, cause);
  }

  @Override
  public void close() {
    for (Path fresh : made.reversed()) {
      try {
        MoreFiles.deleteRecursively(fresh, RecursiveDeleteOption.ALLOW_INSECURE);
      } catch (IOException _) {
        // Not made after all, or not removable: the first failure is the one to report.
      }
    }
    if (madeFolder) {
      var _ = path.toFile().delete(); // Succeeds only if it is empty.
    }
  }
}
