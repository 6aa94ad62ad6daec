package coffer.vault;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.sgx.Password;
import coffer.sgx.Slot;
import coffer.sgx.internal.Messages;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The folder of a vault that is being made. Closing it unfinished takes back what it made. */
final class NewVault implements AutoCloseable {
  static final String NOTE_STEM = "README-Coffer";

  private static final String NOTE =
      """
      This folder is an encrypted vault, made by Coffer.

      Do not save files here. They would NOT be encrypted.

      To read or add files, unlock the vault in the Coffer app, or with

          coffer mount THIS_FOLDER ~/Vault

      and work in the folder that opens. Coffer encrypts what you save there,
      and stores it here.

      Do not change, rename or delete anything else in this folder. To back the
      vault up, copy all of it.
      """;

  final Path path;

  private final DeviceHome home;
  private final List<Path> made = new ArrayList<>();
  private boolean madeFolder;
  private @Nullable Slot slot;

  NewVault(Path folder, DeviceHome home, Password password) throws VaultException {
    Vault.checkNewPassword(password);
    Vault.checkNewFolder(folder, home);
    this.home = home;
    path = SafeFiles.canonical(folder);
    try {
      madeFolder = Files.notExists(path);
      Files.createDirectories(path);
      // Of two creators in one folder, only one gets past this.
      made.add(Files.createDirectory(path.resolve("d")));
      SafeFiles.create(claim(path.resolve(NOTE_STEM + ".txt")), NOTE.getBytes(US_ASCII));
    } catch (IOException e) {
      close();
      throw failed(e);
    }
  }

  /** Names a file or folder that the caller is about to make. */
  Path claim(Path fresh) {
    made.add(fresh);
    return fresh;
  }

  void claim(Slot fresh) {
    slot = fresh;
  }

  void finish() {
    slot = null;
    made.clear();
    madeFolder = false;
    new KnownPlaces(home).noteMade(path);
  }

  VaultException failed(IOException cause) {
    return VaultException.failed(Messages.get("cannot.create", path), cause);
  }

  @Override
  public void close() {
    if (slot != null) {
      slot.discard();
    }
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
