package coffer.benchmark;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** A build of Coffer, through its command, making vaults with one option. */
record CofferSubject(Path product, String option) implements Subject {
  static final String SEALED = "--protection=software";
  static final String SIMULATED = "--protection=sgx-simulated";
  static final String COMPATIBLE = "--mode=cryptomator";

  /** With a digest of the build, so that results of two builds are never taken for one's. */
  @Override
  public String version(Shell shell) throws IOException {
    if (!Files.isExecutable(command())) {
      throw new IOException("there is no build in " + product);
    }
    if (option.equals(SIMULATED) && !Files.isDirectory(product.resolve("lib/sgx/simulation"))) {
      throw new IOException("this build has no simulated enclave; build with SGX_SDK set");
    }
    String digest = "cat bin/coffer lib/*.options lib/*.jar lib/*.so | sha256sum | cut -c1-8";
    return shell.run(command(), "--version").lines().findFirst().orElse("")
        + ", build "
        + shell.in(product).run("sh", "-c", digest);
  }

  @Override
  public void create(Shell shell) throws IOException {
    shell.run(command(), "create", "vault", "--password-file=pw", option);
  }

  @Override
  public Mounted mount(Shell shell) throws IOException {
    shell.run(command(), "mount", "vault", "mnt", "--password-file=pw");
    return new Mounted() {
      private Optional<ProcessHandle> server = Optional.empty();

      @Override
      public Optional<ProcessHandle> server() throws IOException {
        String status = shell.run(command(), "status", "vault", "--json");
        var pid = JsonParser.parseString(status).getAsJsonObject().get("pid");
        server = pid.isJsonNull() ? Optional.empty() : ProcessHandle.of(pid.getAsLong());
        if (server.isEmpty()) {
          throw new IOException("the vault's process ended");
        }
        return server;
      }

      @Override
      public void close() throws IOException {
        try {
          shell.run(command(), "unmount", "mnt");
        } catch (IOException e) {
          server.ifPresent(Shell::kill);
          shell.succeeds("fusermount3", "-uz", "mnt");
          throw e;
        }
      }
    };
  }

  Path command() {
    return product.resolve("bin/coffer");
  }
}
