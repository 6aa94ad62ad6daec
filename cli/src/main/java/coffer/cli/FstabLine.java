package coffer.cli;

import coffer.vault.VaultException;
import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A line of fstab, which mount.fuse3 hands over as {@code VAULT DIR -o OPTIONS}. */
final class FstabLine {
  // For mount itself, or true of every vault. mount.fuse3 adds dev and suid unasked, and a vault
  // is mounted without them all the same.
  private static final Set<String> IGNORED =
      Set.of(
          "defaults",
          "auto",
          "noauto",
          "nofail",
          "user",
          "users",
          "nouser",
          "owner",
          "group",
          "_netdev",
          "comment",
          "async",
          "dev",
          "nodev",
          "suid",
          "nosuid",
          "atime",
          "noatime",
          "relatime",
          "nodiratime",
          "lazytime",
          "default_permissions");

  private FstabLine() {}

  static boolean matches(String... arguments) {
    return arguments.length == 4 && arguments[2].equals("-o");
  }

  /** The arguments of the {@code mount} command that does the same. */
  static String[] toCommand(String... arguments) throws VaultException {
    List<String> command = new ArrayList<>(List.of("mount"));
    boolean readOnly = false;
    boolean noExec = false;
    for (String option : Splitter.on(',').omitEmptyStrings().split(arguments[3])) {
      List<String> parts = Splitter.on('=').limit(2).splitToList(option);
      String name = parts.getFirst();
      switch (name.replace('_', '-')) {
        case "ro", "rw" -> readOnly = name.equals("ro"); // The last one counts, as for any mount.
        case "noexec", "exec" -> noExec = name.equals("noexec");
        case "allow-other" -> command.add("--allow-other");
        case "password-file", "passfile" -> command.add("--password-file=" + value(parts));
        case "password-command" -> command.add("--password-command=" + value(parts));
        case "idle-lock" -> command.add("--idle-lock=" + value(parts));
        default -> requireIgnored(name);
      }
    }
    if (readOnly) {
      command.add("--read-only");
    }
    if (noExec) {
      command.add("--no-exec");
    }
    command.addAll(List.of("--", arguments[0], arguments[1]));
    return command.toArray(String[]::new);
  }

  private static String value(List<String> parts) throws VaultException {
    if (parts.size() < 2 || parts.getLast().isEmpty()) {
      throw Coffer.misuse("The mount option " + parts.getFirst() + " needs a value, after a =.");
    }
    return parts.getLast();
  }

  /** Names no value, which could be a password. */
  private static void requireIgnored(String name) throws VaultException {
    if (name.equals("remount")) {
      throw Coffer.misuse("An unlocked vault cannot be remounted. Unmount it, and mount it again.");
    }
    if (!IGNORED.contains(name) && !name.startsWith("x-") && !name.startsWith("X-")) {
      throw Coffer.misuse(
          "Coffer has no mount option "
              + name
              + ". Use ro, noexec, allow_other, password-file=FILE, password-command=CMD or"
              + " idle-lock=TIME.");
    }
  }
}
