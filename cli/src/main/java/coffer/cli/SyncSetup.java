package coffer.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sync.remote.RcloneProcess;
import coffer.vault.VaultException;
import com.google.common.collect.ImmutableMap;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Adds a remote on the terminal. rclone asks for what it needs and signs in, so no credential
 * passes through Coffer.
 */
final class SyncSetup {
  private static final String INSTEAD = "`rclone config`, and then --remote";
  private static final ImmutableMap<String, List<String>> INSTALLERS =
      ImmutableMap.of(
          "apt-get", List.of("install", "rclone"),
          "dnf", List.of("install", "rclone"),
          "zypper", List.of("install", "rclone"),
          "pacman", List.of("-S", "rclone"));

  private SyncSetup() {}

  /** Returns the remote to link. */
  static String run(boolean willLink) throws VaultException {
    if (!Terminal.isAttended()) {
      throw Coffer.misuse("There is no terminal to ask on. Use " + INSTEAD + ".");
    }
    Path rclone = findOrInstall();
    List<String> known = remotes(rclone);
    String name = known.isEmpty() ? "" : choose(known);
    if (name.isEmpty()) {
      name = add(rclone, known);
    }
    Coffer.say("On S3, a folder starts with the bucket: BUCKET/vault.");
    String folder = Terminal.ask("Folder for the vault on " + name + " [vault] ", INSTEAD);
    String remote = name + (folder.isEmpty() ? "vault" : folder);
    if (!willLink) {
      Coffer.say("To upload a vault there:      coffer sync VAULT --remote " + remote);
      Coffer.say("To fetch one that is there:   coffer clone " + remote + " VAULT");
    }
    return remote;
  }

  /** Empty for a new one. */
  private static String choose(List<String> known) throws VaultException {
    Coffer.say("rclone knows these remotes: " + String.join(" ", known));
    while (true) {
      String answer = Terminal.ask("Type one of them, or nothing to add another: ", INSTEAD);
      String name = answer.endsWith(":") || answer.isEmpty() ? answer : answer + ':';
      if (name.isEmpty() || known.contains(name)) {
        return name;
      }
    }
  }

  private static String add(Path rclone, List<String> before) throws VaultException {
    Coffer.say(
        "rclone now adds the remote. Answer n for a new one, and give it a name. As storage:");
    Coffer.say("  drive, dropbox or onedrive   take the defaults, and sign in with the browser");
    Coffer.say("  s3                           have the endpoint and the access keys at hand");
    Coffer.say("  webdav                       have the address, user and password at hand");
    Coffer.say("Do not choose crypt: the vault is encrypted already. End with q.");
    Coffer.say("");
    attend(List.of(rclone.toString(), "config"));
    List<String> added = new ArrayList<>(remotes(rclone));
    added.removeAll(before);
    if (added.isEmpty()) {
      throw new VaultException("No remote was added. Run `coffer sync --setup` again.");
    }
    return added.getLast();
  }

  private static Path findOrInstall() throws VaultException {
    Optional<Path> found = RcloneProcess.find("rclone");
    for (var installer : INSTALLERS.entrySet()) {
      if (found.isEmpty() && RcloneProcess.find(installer.getKey()).isPresent()) {
        List<String> command = new ArrayList<>(installer.getValue());
        command.addFirst(installer.getKey());
        if (!"root".equals(System.getProperty("user.name"))) {
          command.addFirst("sudo");
        }
        if (Terminal.confirm(
            "Sync needs rclone. Run `" + String.join(" ", command) + "`? [y/N] ", INSTEAD)) {
          attend(command);
        }
        found = RcloneProcess.find("rclone");
        break;
      }
    }
    return found.orElseThrow(
        () ->
            new VaultException("Sync needs rclone 1.60 or later. Install it, and run this again."));
  }

  private static List<String> remotes(Path rclone) throws VaultException {
    try {
      Process process =
          new ProcessBuilder(rclone.toString(), "listremotes", "--quiet")
              .redirectInput(Redirect.INHERIT)
              .redirectError(Redirect.INHERIT)
              .start();
      String names = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (process.onExit().join().exitValue() != 0) {
        throw new VaultException("rclone cannot read its remotes; see above.");
      }
      return names.lines().toList();
    } catch (IOException e) {
      throw VaultException.cannot("run " + rclone, e);
    }
  }

  private static void attend(List<String> command) throws VaultException {
    try {
      new ProcessBuilder(command).inheritIO().start().onExit().join();
    } catch (IOException e) {
      throw VaultException.cannot("run " + command.getFirst(), e);
    }
  }
}
