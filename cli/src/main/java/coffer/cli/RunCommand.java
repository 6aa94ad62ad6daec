package coffer.cli;

import coffer.files.Session;
import coffer.mount.Sessions;
import coffer.posix.Exit;
import coffer.secrets.Caller;
import coffer.secrets.CannotStart;
import coffer.secrets.Handover;
import coffer.secrets.Policy;
import coffer.secrets.Request;
import coffer.sgx.Password;
import coffer.vault.VaultException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "run",
    customSynopsis = "coffer run [OPTIONS] VAULT -- COMMAND...",
    description = {
      "Run a program with secrets from a vault, without mounting it.",
      "The program takes this process's place, so the exit status is its own; 127 if it is missing,"
          + " and 126 if it cannot be run."
    },
    footer = "%nExample:%n  coffer run ~/Dropbox/vault --env-file app/.env -- npm start")
final class RunCommand extends SessionCommand {
  @Parameters(
      index = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments, after --. A policy may supply them.")
  private List<String> command = new ArrayList<>();

  @Option(
      names = "--env-file",
      paramLabel = "PATH",
      description = "Set the variables of a dotenv file in the vault. Nothing is expanded.")
  private List<String> envFiles = new ArrayList<>();

  @Option(
      names = "--env",
      paramLabel = "NAME=PATH",
      description = "Set NAME to a file's contents, less one final line break.")
  private List<String> variables = new ArrayList<>();

  @Option(
      names = "--file",
      paramLabel = "NAME=PATH",
      description =
          "Set NAME to the path of a copy in memory. {{coffer.NAME}} in an argument is that path"
              + " too.")
  private List<String> files = new ArrayList<>();

  @Mixin private PolicyOptions policy = new PolicyOptions();

  private boolean passwordRead;

  @Mixin private KeyFileOption key = new KeyFileOption();

  @Override
  KeyFileOption keyFile() {
    return key;
  }

  @Override
  void run(Sessions usual) throws VaultException {
    Request request = request(usual);
    policy.prepare(password);
    Caller caller = Caller.find();
    Handover handover = new Handover(caller, Coffer::say);
    Sessions sessions = sessions(usual.home(), vault, () -> readPassword(caller));
    try {
      if (!command.isEmpty()) {
        handover.requireProgram(command.getFirst());
      }
      Handover.Ready ready;
      try (Session session = open(sessions)) {
        if (password.isGiven() && !passwordRead) { // Else the program could read it in our place.
          readPassword(caller).close();
        }
        ready =
            policy.open(session, sessions) instanceof Policy terms
                ? handover.prepare(session, terms, command)
                : handover.prepare(session, request, command);
      }
      key.close(); // Nothing of this process runs after the next line.
      ready.start();
    } catch (CannotStart e) {
      Coffer.say("coffer: " + e.getMessage());
      key.close();
      Exit.atOnce(e.status());
    }
  }

  /** A service has to start even while another user has the vault mounted, and so alone writes. */
  private Session open(Sessions sessions) throws VaultException {
    try {
      return sessions.open(Session.Access.WRITE_IF_POSSIBLE);
    } catch (VaultException e) {
      if (e.reason() != VaultException.Reason.BUSY
          || passwordRead
          || sessions.mountPoint().isEmpty()) {
        throw e;
      }
      return sessions.open(Session.Access.READ);
    }
  }

  private Request request(Sessions sessions) throws VaultException {
    boolean asks = !envFiles.isEmpty() || !variables.isEmpty() || !files.isEmpty();
    if (policy.isGiven() && asks) {
      throw Coffer.misuse(
          "A policy says all that its program may have. Add this secret there, or leave out"
              + " --policy.");
    }
    if (!policy.isGiven() && command.isEmpty()) {
      throw Coffer.misuse("Give the program to run after --, or a --policy.");
    }
    List<String> dotenvs = new ArrayList<>();
    for (String path : envFiles) {
      dotenvs.add(inside(sessions, path));
    }
    List<Request.Item> items = new ArrayList<>();
    for (String pair : variables) {
      items.add(item(sessions, Request.Kind.VARIABLE, "--env", pair));
    }
    for (String pair : files) {
      items.add(item(sessions, Request.Kind.FILE, "--file", pair));
    }
    return Request.of(dotenvs, items);
  }

  private static Request.Item item(Sessions sessions, Request.Kind kind, String option, String pair)
      throws VaultException {
    int equals = pair.indexOf('=');
    if (equals < 0 || equals == pair.length() - 1) {
      throw Coffer.misuse(option + " takes NAME=PATH, with the path of a file in the vault.");
    }
    return new Request.Item(
        kind, pair.substring(0, equals), inside(sessions, pair.substring(equals + 1)));
  }

  private Password readPassword(Caller caller) throws VaultException {
    passwordRead = true;
    Password secret = password.current();
    try (Password bare = secret.withoutBlankLines()) {
      caller.withhold(bytes -> holds(bytes, bare) || key.isIn(bytes), password::isFrom);
      return secret;
    } catch (VaultException e) {
      secret.close();
      throw e;
    }
  }

  private static boolean holds(byte[] bytes, Password secret) {
    ByteBuffer direct = ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
    try (Password other = new SecretText(direct, "").toPassword()) {
      return !other.isEmpty() && other.matches(secret);
    } catch (VaultException _) {
      return false; // It is not text.
    }
  }
}
