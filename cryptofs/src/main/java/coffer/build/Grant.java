package coffer.build;

import coffer.fs.Run;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a build runs, and what a policy gives it. Without a policy all but the command is empty.
 *
 * @param command as it is recorded
 * @param arguments the same with any secrets in their places
 * @param executables the hashes that the command's program may have
 * @param files by their names in {@link #FOLDER}
 */
public record Grant(
    List<String> command,
    List<String> arguments,
    String policy,
    String policyHash,
    Set<String> executables,
    Map<String, String> environment,
    Map<String, byte[]> files,
    List<Run.Secret> secrets) {
  /** Where the build sees the files. */
  public static final String FOLDER = "/run/secrets";

  static Grant of(List<String> command) {
    return new Grant(command, command, "", "", Set.of(), Map.of(), Map.of(), List.of());
  }

  Run asRun(String record, String recordHash) {
    return new Run(command.getFirst(), policy, policyHash, secrets, record, recordHash);
  }

  @Override
  public String toString() {
    return "Grant[" + policy + "]";
  }
}
