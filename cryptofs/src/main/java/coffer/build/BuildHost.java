package coffer.build;

import coffer.files.Session;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.List;

/** What building and verifying need from the program around them. */
public interface BuildHost {

  /** Opens the vault. It is not kept open while a command runs, which may take hours. */
  Session open(Session.Access access) throws VaultException;

  /**
   * Holds a command and a snapshot against a policy, and fetches its secrets.
   *
   * @param command empty for the policy's own
   */
  Grant grant(Session session, String policy, List<String> command, String snapshot)
      throws VaultException;

  /** This device's keys and sockets, and any mount of the vault. */
  List<Path> privateFolders() throws VaultException;

  /** A line for the user. */
  void tell(String message);
}
