package coffer.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import coffer.sgx.CheapSlot;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A scratch folder, and a shell in it with the built {@code coffer} on its PATH, a home of its own
 * and a password in the file {@code pw}. Whatever a test leaves mounted or running there is ended.
 */
final class Device implements BeforeEachCallback, AfterEachCallback {
  static final Path CHECKOUT = Path.of(System.getProperty("coffer.root"));
  static final Path PRODUCT = CHECKOUT.resolve("packaging/target/coffer");
  static final boolean IS_ROOT = "root".equals(System.getProperty("user.name"));
  static final boolean LONG = Boolean.getBoolean("coffer.long");
  static final String SIMULATED = "sgx-simulated";

  private static final Duration TIMEOUT = Duration.ofMinutes(5);
  private static final String PASSWORD = "correct horse";
  private static final String AS_NOBODY = "setpriv --reuid nobody --regid nogroup --clear-groups ";
  private static final UUID JVM = UUID.randomUUID();

  private final List<Process> started = new ArrayList<>();
  private Path folder;

  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    folder = Files.createTempDirectory("coffer-test-").toRealPath();
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    Files.writeString(path("pw"), PASSWORD + "\n");
    if (context.getDisplayName().contains(SIMULATED)) {
      simulateSgx();
    }
  }

  /** From now on, {@code coffer} asks for the simulated enclave wherever it would choose. */
  void simulateSgx() throws IOException {
    assumeTrue(
        Files.exists(PRODUCT.resolve("lib/sgx/simulation")), "needs SGX_SDK, to simulate SGX");
    Path wrapper = Files.createDirectory(path("simulating")).resolve("coffer");
    Files.writeString(
        wrapper,
        """
        #!/bin/bash
        case " $* " in
          *cryptomator* | *" --protection"*) ;;
          " create "* | " recover "* | " device request "* | *" --create "*)
            set -- "$@" --protection sgx-simulated ;;
        esac
        PATH=${PATH#*:} exec coffer "$@"
        """);
    Files.setPosixFilePermissions(wrapper, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    for (Process process : started) {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly().waitFor();
    }
    for (String line : Files.readAllLines(Path.of("/proc/self/mounts")).reversed()) {
      List<String> fields = Splitter.on(' ').splitToList(line);
      if (fields.get(1).startsWith(folder + "/")) {
        String command = fields.get(2).startsWith("fuse") ? "fusermount3 -uz" : "umount -l";
        sh(command + " \"$(printf %b '" + fields.get(1).replace("\\", "\\0") + "')\"");
      }
    }
    sh("chmod -R u+rwX . ; rm -rf --one-file-system \"$PWD\"");
  }

  Path path(String relative) {
    return folder.resolve(relative);
  }

  /** Runs a script that stops at its first failing command. */
  Run sh(String script) throws Exception {
    return sh(script, TIMEOUT);
  }

  Run sh(String script, Duration timeout) throws Exception {
    Path out = Files.createTempFile("coffer-test-", ".out");
    Path err = Files.createTempFile("coffer-test-", ".err");
    try {
      Process process =
          shell(script).redirectOutput(out.toFile()).redirectError(err.toFile()).start();
      process.getOutputStream().close();
      if (!process.waitFor(timeout)) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
        throw new AssertionError("Still running: " + script + "\n" + read(err));
      }
      return new Run(script, process.exitValue(), read(out), read(err));
    } finally {
      Files.delete(out);
      Files.delete(err);
    }
  }

  /** Runs a script that has to succeed, and returns its output. */
  String ok(String script) throws Exception {
    return sh(script).exits(0).out().strip();
  }

  /** Runs Python that has to succeed, with a few helpers for whole files and expected errors. */
  String python(String program) throws Exception {
    Files.writeString(
        path("test.py"),
        """
        import ctypes, errno, os, time
        SCALE = int(os.environ['SCALE'])
        def put(name, data):
            with open(name, 'wb') as f:
                f.write(data)
        def get(name):
            with open(name, 'rb') as f:
                return f.read()
        def fails(expected, call, *arguments):
            try:
                call(*arguments)
            except OSError as error:
                assert error.errno == expected, error
            else:
                assert False, 'succeeded'
        """
            + program);
    return ok("python3 test.py");
  }

  /**
   * Runs a script without privileges, under LANG=C, in a home that holds only {@code pw}. As root,
   * that is as nobody, in a mount namespace whose /dev/fuse has a desktop's permissions and where
   * the product and its JDK are within reach.
   */
  Run asOrdinaryUser(String script) throws Exception {
    return asOrdinaryUser("", script);
  }

  /** Root first runs the lines of {@code setUp} in that namespace. */
  Run asOrdinaryUser(String setUp, String script) throws Exception {
    Files.writeString(path("as-user"), script);
    String run =
        "env -i COFFER_TPM=none LANG=C HOME=$PWD/user"
            + " PATH=$PWD/simulating:$PWD/product/bin:/usr/bin:/bin bash -euo pipefail -c 'cd;"
            + " source ../as-user'";
    ok("mkdir -p user; cp pw user/");
    if (Files.notExists(path("product"))) {
      // Its start-up cache works only where it was built.
      String unreadable = "find -L '" + PRODUCT + "' ! -readable 2>&1";
      boolean inPlace = !IS_ROOT || sh(AS_NOBODY + unreadable).out().isEmpty();
      ok((inPlace ? "ln -s '" : "cp -a '") + PRODUCT + "' product");
    }
    if (!IS_ROOT) {
      return sh(run);
    }
    Files.writeString(
        path("as-root"),
        setUp
            + """
            chown -R nobody: user; chmod a+r as-user; mkdir -p private
            [[ -L product ]] || chmod -R a+rX product
            mount -t tmpfs -o mode=755 private private
            mknod -m 666 private/fuse c 10 229; mount --bind private/fuse /dev/fuse
            if [[ ! -L product && -L product/runtime ]]; then
              mkdir private/jdk; mount --bind product/runtime/ private/jdk
              ln -sfn ../private/jdk product/runtime
            fi
            trap 'umount -l user/Vault 2>/dev/null || true' EXIT
            """
            + AS_NOBODY
            + run);
    return sh("unshare --mount bash -euo pipefail as-root");
  }

  static void assumeRoot(String why) {
    assumeTrue(IS_ROOT, "needs root, to " + why);
  }

  /** Starts a script that outlives this call, but not the test. */
  Process start(String script) throws IOException {
    Process process = shell(script).redirectErrorStream(true).start();
    started.add(process);
    return process;
  }

  /** Creates {@code vault}, and mounts it at {@code mnt}. */
  Path mountNew(String mode) throws Exception {
    if (isPrepared(mode)) {
      ok("cp -a '" + prepared() + "'/{vault,home} .; coffer mount vault mnt --password-file pw");
    } else {
      ok("coffer mount --create --mode " + mode + " vault mnt --password-file pw");
    }
    return path("mnt");
  }

  /** Creates {@code vault}, and saves its recovery key as {@code key}. */
  void createNew(String mode) throws Exception {
    ok(
        isPrepared(mode)
            ? "cp -a '" + prepared() + "'/{vault,home,key} ."
            : "coffer create vault --password-file pw --recovery-key-file key --mode " + mode);
  }

  private boolean isPrepared(String mode) {
    return mode.equals("sealed") && Files.notExists(path("simulating"));
  }

  /**
   * A new vault and its home, made once and quick to unlock: stretching is most of a short test.
   */
  private Path prepared() throws Exception {
    Path made = CHECKOUT.resolve("tests/target/prepared-" + JVM);
    if (Files.notExists(made)) {
      ok(
          "mkdir prepared; COFFER_HOME=prepared/home coffer create prepared/vault --password-file"
              + " pw --recovery-key-file prepared/key");
      CheapSlot.rewrite(path(ok("ls prepared/home/data/vaults/*/slot")), PASSWORD);
      ok("mkdir -p '%s'; mv prepared '%s'".formatted(made.getParent(), made));
    }
    return made;
  }

  void remount() throws Exception {
    ok("coffer unmount mnt; coffer mount vault mnt --password-file pw");
  }

  /** Waits until a script succeeds. The limit only keeps a failure from hanging. */
  void await(String condition) throws Exception {
    ok("for _ in $(seq 600); do if " + condition + "; then exit; fi; sleep 0.1; done; exit 1");
  }

  /** For a status, which shows the alerts of its last look if a new one takes over two seconds. */
  String awaitOutput(String script, Predicate<String> wanted) throws Exception {
    String output = ok(script);
    for (int tries = 0; tries < 60 && !wanted.test(output); tries++) {
      output = ok(script);
    }
    assertThat(output).matches(wanted);
    return output;
  }

  private ProcessBuilder shell(String script) {
    // In a session of its own, no command finds the developer's terminal to prompt on.
    ProcessBuilder builder =
        new ProcessBuilder("setsid", "bash", "-euo", "pipefail", "-c", script)
            .directory(folder.toFile());
    var environment = builder.environment();
    environment.keySet().removeIf(name -> name.matches("(XDG|COFFER|GIT)_.*"));
    environment.put("HOME", path("user").toString());
    environment.put("SCALE", LONG ? "3" : "1"); // For scripts that run in rounds.
    environment.put("COFFER_TPM", "none"); // Never the developer's own.
    environment.put("COFFER_HOME", path("home").toString());
    environment.put(
        "PATH", path("simulating") + ":" + PRODUCT.resolve("bin") + ":" + environment.get("PATH"));
    return builder;
  }

  private static String read(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8);
  }
}
