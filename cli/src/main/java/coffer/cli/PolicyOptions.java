package coffer.cli;

import coffer.files.Session;
import coffer.mount.Sessions;
import coffer.secrets.ApprovedPolicies;
import coffer.secrets.Policy;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The policy that a job runs under. */
final class PolicyOptions {
  @Option(
      names = "--policy",
      paramLabel = "NAME",
      description =
          "Run as policies/NAME.toml in the vault says. A device pins a policy at its first use.")
  private @Nullable String name;

  @Option(
      names = "--accept-policy",
      paramLabel = "HASH",
      description =
          "Take the policy that has this hash, and no other. It is printed with the difference.")
  private @Nullable String accepted;

  /** Also checks the options. */
  boolean isGiven() throws VaultException {
    if (name != null) {
      var _ = Policy.pathOf(name);
    } else if (accepted != null) {
      throw Coffer.misuse("--accept-policy needs --policy.");
    }
    return name != null;
  }

  /** Under a board, accepting a policy takes the password for a vote as well. */
  void prepare(PasswordOptions password) {
    if (accepted != null) {
      password.keep();
    }
  }

  @Nullable Policy open(Session session, Sessions sessions) throws VaultException {
    return isGiven() && name != null ? open(session, sessions, name, accepted) : null;
  }

  static Policy open(Session session, Sessions sessions, String name, @Nullable String accepted)
      throws VaultException {
    Policy.Choice choice =
        new Policy.Choice(
            name, accepted, sessions.folder(), sessions.home(), Coffer::say, Terminal.isOn(2));
    if (Vault.at(sessions.folder(), sessions.home()) instanceof SealedVault sealed
        && sealed.devices().roster().board() != null) {
      return new ApprovedPolicies(sealed, session).open(choice, sessions.password()::get);
    }
    return Policy.open(session, choice);
  }
}
