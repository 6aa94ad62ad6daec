package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.posix.Place;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Makes system calls fail, in a JVM that {@link #run} has started with faults.cpp. */
final class Faults {
  enum Kind {
    NONE,
    /** One call is torn, and no later one does anything. */
    CRASH,
    /** One call that needs space is torn. */
    FULL_ONCE,
    /** The same, and later ones fail even to overwrite, as where every write is a copy. */
    FULL
  }

  private Faults() {}

  /** Runs a class's main method, which gets the folder first. Returns what it printed. */
  static String run(Class<?> main, Path folder, String... arguments) throws Exception {
    String source = System.getProperty("coffer.root") + "/cryptofs/src/test/cpp/faults.cpp";
    String library = folder.resolve("faults.so").toString();
    finish(new ProcessBuilder("c++", "-shared", "-fPIC", "-o", library, source, "-ldl"), folder);
    List<String> command = new ArrayList<>();
    command.add(System.getProperty("java.home") + "/bin/java");
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:+UseSerialGC"));
    command.add("-XX:TieredStopAtLevel=1");
    for (String name : List.of("java.library.path", "java.class.path", "coffer.long")) {
      command.add("-D" + name + "=" + System.getProperty(name));
    }
    command.addAll(List.of(main.getName(), folder.toString()));
    command.addAll(List.of(arguments));
    ProcessBuilder worker = new ProcessBuilder(command);
    worker.environment().put("LD_PRELOAD", library);
    return finish(worker, folder);
  }

  /** Steps count from one, and only in this thread. */
  static void arm(Kind kind, int step) throws IOException {
    var _ = tell(kind, step);
  }

  /** Returns whether the fault struck. */
  static boolean disarm() throws IOException {
    return tell(Kind.NONE, 0);
  }

  @SuppressWarnings("EnumOrdinal") // As faults.cpp has them.
  private static boolean tell(Kind kind, int step) throws IOException {
    return new Place(-1, "/coffer-fault/" + kind.ordinal() + " " + step).mkdir(0);
  }

  private static String finish(ProcessBuilder builder, Path folder) throws Exception {
    Path log = folder.resolve("output");
    int status = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start().waitFor();
    assertThat(status).as(Files.readString(log)).isZero();
    return Files.readString(log);
  }
}
