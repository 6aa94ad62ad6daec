package coffer.app.core;

import coffer.vault.VaultException;
import java.nio.file.Path;

/** Shows folders and files in the user's file manager. Both calls block. */
public interface FileManager {
  void open(Path folder) throws VaultException;

  /** Opens the file's folder, with the file selected if the file manager can do that. */
  void select(Path file) throws VaultException;
}
