package coffer.cli;

import coffer.build.BuildHost;
import coffer.build.Grant;
import coffer.files.Session;
import coffer.mount.PasswordSource;
import coffer.mount.Sessions;
import coffer.secrets.Policy;
import coffer.secrets.Secrets;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Opens a vault before a build and after it, and asks for its password at most once. */
final class CommandHost implements BuildHost, AutoCloseable {
  final Sessions sessions;

  private final PasswordSource source;
  private final @Nullable String accepted;
  private @Nullable Password kept;

  /** Takes what {@code --accept-policy} says. */
  CommandHost(DeviceHome home, Path vault, PasswordSource source, @Nullable String accepted) {
    this.accepted = accepted;
    this.source = source;
    sessions = SessionCommand.sessions(home, vault, this::password);
  }

  @Override
  public Session open(Session.Access access) throws VaultException {
    return sessions.open(access);
  }

  @Override
  public Grant grant(Session session, String name, List<String> command, String snapshot)
      throws VaultException {
    Policy policy = PolicyOptions.open(session, sessions, name, accepted);
    List<String> words = policy.command(command);
    policy.requireInputs(snapshot);
    Map<String, byte[]> files = new HashMap<>();
    Secrets secrets =
        policy.secrets(
            (file, contents) -> {
              files.put(file, contents.clone());
              return Grant.FOLDER + '/' + file;
            });
    return new Grant(
        words,
        secrets.arguments(words),
        policy.name(),
        policy.hash(),
        policy.executables(),
        secrets.environment(),
        files,
        secrets.names());
  }

  @Override
  public List<Path> privateFolders() throws VaultException {
    List<Path> all = new ArrayList<>(List.of(sessions.home().data(), sessions.home().state()));
    sessions.mountPoint().ifPresent(all::add);
    return all;
  }

  @Override
  public void tell(String message) {
    Coffer.say(message);
  }

  @Override
  public void close() {
    if (kept != null) {
      kept.close();
    }
  }

  private Password password() throws VaultException {
    if (kept == null) {
      kept = source.get();
    }
    return new Password(kept.chars());
  }
}
