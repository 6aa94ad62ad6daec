package coffer.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import coffer.build.Builder;
import coffer.build.Verifier;
import coffer.files.Session;
import coffer.mount.Mounts;
import coffer.mount.Text;
import coffer.secrets.Policy;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Its arguments are all optional to picocli, which would else want them of the subcommands too. */
@Command(
    name = "build",
    description = {
      "Build from a snapshot in a sandbox, and store the outputs with a signed record.",
      "COMMAND starts in the read-only /in, with no network, and leaves its results in /out."
    },
    customSynopsis = {
      "coffer build VAULT --snapshot NAME --in PATH --out PATH -- COMMAND...",
      "       coffer build verify|export ..."
    },
    footer =
        "%nExample:%n  coffer build ~/Dropbox/vault --snapshot v1 --in src --out dist/v1 -- make",
    subcommands = {BuildCommand.Verify.class, BuildCommand.Export.class})
final class BuildCommand implements Callable<Integer> {
  private static final String ACCEPT =
      "Take the policy that has this hash, and no other. It is printed with the difference.";

  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "VAULT",
      description = "The vault's encrypted folder.")
  private @Nullable Path vault;

  @Parameters(
      index = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments, after --.")
  private List<String> command = new ArrayList<>();

  @Option(names = "--snapshot", paramLabel = "NAME", description = "The snapshot to build from.")
  private @Nullable String snapshot;

  @Option(names = "--in", paramLabel = "PATH", description = "Its folder with the sources.")
  private @Nullable String in;

  @Option(
      names = "--out",
      paramLabel = "PATH",
      description = "A new folder in the vault, for the outputs and the record.")
  private @Nullable String out;

  @Option(
      names = "--policy",
      paramLabel = "NAME",
      description = "Build as policies/NAME.toml in the vault says, with its secrets.")
  private @Nullable String policy;

  @Option(names = "--accept-policy", paramLabel = "HASH", description = ACCEPT)
  private @Nullable String accepted;

  @Mixin private PasswordOptions password = new PasswordOptions();

  @Override
  public Integer call() throws VaultException {
    if (vault == null
        || snapshot == null
        || in == null
        || out == null
        || (command.isEmpty() && policy == null)) {
      throw Coffer.misuse(
          "A build needs VAULT, --snapshot, --in, --out, and a command after --. See `coffer build"
              + " --help`.");
    }
    if (policy != null) {
      var _ = Policy.pathOf(policy);
    } else if (accepted != null) {
      throw Coffer.misuse("--accept-policy needs --policy.");
    }
    password.setVault(vault);
    try (CommandHost host =
            new CommandHost(DeviceHome.fromEnvironment(), vault, password::current, accepted);
        Session _ = host.sessions.join().orElse(null)) { // An idle lock would lose the outputs.
      String record =
          new Builder(host)
              .build(
                  snapshot,
                  SessionCommand.inside(host.sessions, in),
                  SessionCommand.inside(host.sessions, out),
                  policy,
                  command);
      Coffer.say("Stored the outputs, and their record as " + record + ".");
    } catch (VaultException e) {
      throw new LinkedVault(DeviceHome.fromEnvironment(), vault).sendProposal(e);
    }
    WitnessOutput.requireToldOfChanges(vault, DeviceHome.fromEnvironment());
    return ExitCode.DONE;
  }

  /** A command that takes a build's record. */
  abstract static class OfRecord extends VaultCommand {
    @Parameters(
        index = "1",
        paramLabel = "RECORD",
        description = "The build's --out, or the record in it.")
    private String path = "";

    abstract void run(Verifier verifier, String record) throws VaultException;

    @Nullable String acceptedPolicy() {
      return null;
    }

    @Override
    final void run(DeviceHome home, Mounts mounts) throws VaultException {
      try (CommandHost host = new CommandHost(home, vault, password::current, acceptedPolicy())) {
        run(new Verifier(host), SessionCommand.inside(host.sessions, path));
      }
    }
  }

  @Command(
      name = "verify",
      description = {
        "Check a build's signature, outputs and snapshot against the vault.",
        "Exits with 5 if any of them differs."
      },
      footer = "%nExample:%n  coffer build verify ~/Dropbox/vault dist/v1 --rebuild")
  static final class Verify extends OfRecord {
    @Option(
        names = "--rebuild",
        description = "Also run its command again in the sandbox, and compare the outputs.")
    private boolean rebuild;

    @Option(names = "--accept-policy", paramLabel = "HASH", description = ACCEPT)
    private @Nullable String accepted;

    @Override
    @Nullable String acceptedPolicy() {
      return accepted;
    }

    @Override
    void run(Verifier verifier, String record) throws VaultException {
      Verifier.Verified build = verifier.verify(record);
      show("device", build.device().label());
      show("finished", build.finished());
      show("snapshot", build.snapshot() + ", root " + build.rootHash());
      show("input", build.in());
      show("command", build.command().stream().map(Escapes::word).collect(joining(" ")));
      if (!build.policy().isEmpty()) {
        show("policy", build.policy());
      }
      if (rebuild) {
        verifier.rebuild(build);
      }
      System.out.println(
          "Verified "
              + Text.count(build.outputs(), "output")
              + (rebuild ? ", and building again gave the same." : "."));
    }

    private static void show(String label, String value) {
      System.out.println(Text.printable("%-9s %s".formatted(label, value)));
    }
  }

  @Command(
      name = "export",
      description = {
        "Verify a build, and copy out its record with the signer's public key.",
        "`coffer get` copies the outputs."
      },
      footer = "%nExample:%n  coffer build export ~/Dropbox/vault dist/v1 release")
  static final class Export extends OfRecord {
    private static final String KEY = "device.pem";

    @Parameters(
        index = "2",
        paramLabel = "DIR",
        description = "The folder for " + Builder.RECORD + " and " + KEY + ".")
    private Path folder = Path.of("");

    @Override
    void run(Verifier verifier, String record) throws VaultException {
      GetCommand.requireOutside(vault, SafeFiles.canonical(folder));
      Verifier.Verified build = verifier.verify(record);
      try {
        Files.createDirectories(folder);
        save(folder.resolve(KEY), build.publicKey().getBytes(UTF_8));
        save(folder.resolve(Builder.RECORD), build.record());
      } catch (IOException e) {
        throw VaultException.cannot("write in " + folder, e);
      }
      Coffer.say(
          "Wrote "
              + folder.resolve(Builder.RECORD)
              + ", and the key of "
              + build.device().label()
              + " as "
              + folder.resolve(KEY)
              + ".");
    }

    /** An output that was copied there before may have the key's name. */
    private static void save(Path file, byte[] bytes) throws IOException, VaultException {
      if (Files.notExists(file)) {
        Files.write(file, bytes, StandardOpenOption.CREATE_NEW);
      } else if (Files.size(file) != bytes.length
          || !Arrays.equals(Files.readAllBytes(file), bytes)) {
        throw new VaultException(
            file + " is there already, with other contents. Choose another folder.");
      }
    }
  }
}
