package coffer.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;

/**
 * Runs both fuzzers, briefly unless scripts/fuzz asks for more. Each target has to take some
 * changed inputs and refuse others, so that none passes by stopping at its first byte.
 */
class FuzzTest {
  private static final Path ROOT = Path.of(System.getProperty("coffer.root"));
  private static final int SECONDS = Integer.getInteger("coffer.fuzz.seconds", 0);
  private static final String DETECTORS =
      "BigDecimal:ClojureLangHooks:Deserialization:ExpressionLanguageInjection:FilePathTraversal:"
          + "LdapInjection:NamingContextLookup:OsCommandInjection:ReflectiveCall:RegexInjection:"
          + "RegexRoadblocks:ScriptEngineInjection:ServerSideRequestForgery:SqlInjection:"
          + "TemplateInjection:UnsafeSanitizer:XPathInjection:XmlParserSsrfGuidance";

  /** On a disk, each locking of a vault would wait for all of it to sync. */
  static final class InMemory implements TempDirFactory {
    @Override
    public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext context)
        throws IOException {
      Path memory = Path.of("/dev/shm");
      return Files.isWritable(memory)
          ? Files.createTempDirectory(memory, "coffer-test-")
          : Files.createTempDirectory("coffer-test-");
    }
  }

  @TempDir(factory = InMemory.class)
  Path work;

  @Test
  void javaParsers() throws Exception {
    List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
    command.addAll(List.of("-ea", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:+EnableDynamicAgentLoading"));
    for (String name : List.of("java.library.path", "java.class.path", "coffer.root")) {
      command.add("-D" + name + "=" + System.getProperty(name));
    }
    command.add("-Djava.io.tmpdir=" + work);
    command.add("-Dcoffer.fuzz.corpus=" + work.resolve("corpus"));
    command.add("-Dcoffer.fuzz.short=" + (SECONDS == 0));
    command.add("com.code_intelligence.jazzer.Jazzer");
    command.add("--target_class=" + Driver.class.getName());
    command.add("--instrumentation_includes=coffer.**");
    command.add("--custom_hook_includes=coffer.**");
    command.add("--instrumentation_excludes=coffer.fuzz.**");
    // Its detectors of injections do not apply, and would have it rewrite much of the JDK.
    command.add(
        "--disabled_hooks="
            + DETECTORS.replaceAll("\\w+", "com.code_intelligence.jazzer.sanitizers.$0"));
    command.add("--reproducer_path=" + work);
    fuzz(command, Map.of());
  }

  @Test
  void ecalls() throws Exception {
    Path enclave = ROOT.resolve("enclave");
    // As one unit, since most of the time goes into the standard library's headers.
    List<String> includes = new ArrayList<>();
    try (Stream<Path> sources = Files.list(enclave.resolve("src"))) {
      sources
          .filter(file -> file.toString().endsWith(".cpp"))
          .sorted()
          .forEach(file -> includes.add("#include \"" + file.getFileName() + '"'));
    }
    includes.add("#include \"../test/ecall_fuzzer.cpp\"");
    Files.write(work.resolve("all.cpp"), includes);
    run(
        List.of(
            "clang++",
            "-std=c++17",
            SECONDS == 0 ? "-O0" : "-O1",
            "-gline-tables-only",
            "-D_GLIBCXX_ASSERTIONS",
            "-fsanitize=fuzzer,address,undefined",
            "-fno-sanitize-recover=all",
            "-fsanitize-coverage-ignorelist=" + enclave.resolve("test/ecall_fuzzer.ignore"),
            "-I" + enclave.resolve("include"),
            "-I" + enclave.resolve("src"),
            "all.cpp",
            "-lcrypto",
            "-o",
            "fuzzer"),
        Map.of());
    fuzz(
        List.of(work.resolve("fuzzer").toString(), "-detect_leaks=0"),
        Map.of(
            "COFFER_FUZZ_CORPUS", "corpus",
            "COFFER_FUZZ_RUNS", SECONDS == 0 ? "35" : String.valueOf(Long.MAX_VALUE),
            "ASAN_OPTIONS", "malloc_context_size=0"));
  }

  private void fuzz(List<String> fuzzer, Map<String, String> environment) throws Exception {
    List<String> command = new ArrayList<>(fuzzer);
    Path findings = Files.createDirectories(ROOT.resolve("target/fuzz"));
    // Most of a short run's inputs are for targets that have had enough, and cost nothing.
    command.addAll(
        SECONDS == 0 ? List.of("-seed=1", "-runs=50000") : List.of("-max_total_time=" + SECONDS));
    command.addAll(List.of("-max_len=8192", "-timeout=120", "-mutate_depth=2"));
    command.add("-artifact_prefix=" + findings + "/");
    command.add(Files.createDirectory(work.resolve("corpus")).toString());
    List<String> depths =
        run(command, environment).lines().filter(line -> line.startsWith("depth ")).toList();
    assertThat(depths).isNotEmpty();
    System.out.println(
        "target, changed inputs, accepted:\n" + String.join("\n", depths).replace("depth ", "  "));
    for (String line : depths) {
      List<String> words = Splitter.on(' ').splitToList(line);
      assertThat(Long.parseLong(words.get(3)))
          .as(line)
          .isStrictlyBetween(0L, Long.parseLong(words.get(2)));
    }
  }

  private String run(List<String> command, Map<String, String> environment) throws Exception {
    Path log = work.resolve("output");
    ProcessBuilder builder = new ProcessBuilder(command).directory(work.toFile());
    builder.environment().putAll(environment);
    Process process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    boolean ended = process.waitFor(SECONDS + 600L, TimeUnit.SECONDS);
    process.destroyForcibly().waitFor();
    String output = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
    assertThat(ended && process.exitValue() == 0)
        .as(output.replaceAll("(?m)^(#\\d+\t|INFO: ).*\n", ""))
        .isTrue();
    return output;
  }
}
