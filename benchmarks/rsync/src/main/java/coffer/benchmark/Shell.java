package coffer.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Runs programs in one folder, which is also Coffer's home. */
record Shell(Path folder) {
  /** Returns what the program printed, and fails with it unless the program succeeds. */
  String run(Object... command) throws IOException {
    // A file, since a daemon that the program leaves behind would keep a pipe open.
    Path log = Files.createTempFile(folder, "output", "");
    Process process =
        builder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    int status = process.onExit().join().exitValue();
    String output = new String(Files.readAllBytes(log), UTF_8).strip();
    Files.delete(log);
    if (status != 0) {
      throw new IOException(Arrays.toString(command) + " exited " + status + ":\n" + output);
    }
    return output;
  }

  ProcessBuilder builder(Object... command) {
    List<String> words = Arrays.stream(command).map(String::valueOf).toList();
    ProcessBuilder builder = new ProcessBuilder(words).directory(folder.toFile());
    builder.environment().put("COFFER_HOME", folder.resolve("home").toString());
    return builder;
  }
}
