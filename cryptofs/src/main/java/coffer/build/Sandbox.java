package coffer.build;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import coffer.sgx.NameBytes;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Runs a build in bubblewrap, under {@code tracer.cpp}, which describes the messages between the
 * two.
 *
 * @param hidden folders that the build must not see even if they are among the system's
 */
record Sandbox(Scratch scratch, List<Path> hidden) {
  private static final String TRACER = "coffer-tracer";
  private static final int HASH_DIGITS = 64;
  private static final ImmutableList<String> SYSTEM =
      ImmutableList.of("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32");

  /** What tools under /usr need of /etc. The rest tells of this computer, or is secret. */
  private static final String SETTINGS =
      "{alternatives,ld.so.*,java*,maven,perl,python*,fonts,texmf,crypto-policies}";

  private static final ImmutableMap<String, String> ACCOUNTS =
      ImmutableMap.of(
          "passwd",
          "build:x:1000:1000::/tmp:/bin/sh\n",
          "group",
          "build:x:1000:\n",
          "hosts",
          "127.0.0.1 localhost build\n::1 localhost\n");

  /** The same on every device. {@code time} is in seconds since 1970. */
  static SortedMap<String, String> environment(long time) {
    return new TreeMap<>(
        Map.of(
            "PATH",
            "/usr/local/bin:/usr/bin:/bin",
            "HOME",
            "/tmp",
            "LC_ALL",
            "C.UTF-8",
            "TZ",
            "UTC",
            "OUT",
            "/out",
            "SOURCE_DATE_EPOCH",
            Long.toString(time)));
  }

  /** Returns the hash of each of the system's programs that ran, by its path. */
  SortedMap<String, String> run(Grant grant, Map<String, String> environment)
      throws VaultException {
    Process process = start(grant);
    try {
      try (OutputStream job = new BufferedOutputStream(process.getOutputStream())) {
        send(grant, environment, job);
      } catch (IOException _) {
        // It has ended already, and has said why.
      }
      String reports = new String(process.getInputStream().readAllBytes(), ISO_8859_1);
      process.onExit().join(); // Only then is nothing left that could still write an output.
      return judge(reports, grant);
    } catch (IOException e) {
      throw VaultException.cannot("follow the build", e);
    } finally {
      process.destroyForcibly();
    }
  }

  private Process start(Grant grant) throws VaultException {
    ProcessBuilder builder;
    try {
      for (var file : grant.files().entrySet()) {
        Files.write(scratch.secrets.resolve(file.getKey()), file.getValue());
        Files.setAttribute(scratch.secrets.resolve(file.getKey()), "unix:mode", 0400);
      }
      builder = new ProcessBuilder(commandLine()).redirectError(Redirect.INHERIT);
    } catch (IOException e) {
      throw VaultException.cannot("set up the build's sandbox", e);
    }
    builder.environment().clear();
    try {
      return builder.start();
    } catch (IOException _) {
      throw new VaultException(
          "A build needs bwrap, which is not on the PATH. Install the package bubblewrap.");
    }
  }

  private List<String> commandLine() throws IOException, VaultException {
    List<String> line =
        new ArrayList<>(
            Splitter.on(' ')
                .splitToList(
                    "bwrap --unshare-all --unshare-user --uid 1000 --gid 1000 --cap-drop ALL"
                        + " --hostname build --as-pid-1 --die-with-parent --new-session --proc"
                        + " /proc --dev /dev --tmpfs /tmp --tmpfs /var/tmp"));
    for (String name : SYSTEM) {
      Path folder = Path.of(name);
      if (Files.isSymbolicLink(folder)) {
        Collections.addAll(line, "--symlink", Files.readSymbolicLink(folder).toString(), name);
      } else {
        Collections.addAll(line, "--ro-bind-try", name, name);
      }
    }
    for (Path folder : hidden.stream().map(SafeFiles::canonical).sorted().toList().reversed()) {
      if (SYSTEM.stream().anyMatch(folder::startsWith) && Files.isDirectory(folder)) {
        Collections.addAll(line, "--tmpfs", folder.toString());
      }
    }
    try (DirectoryStream<Path> settings = Files.newDirectoryStream(Path.of("/etc"), SETTINGS)) {
      settings.forEach(
          one -> Collections.addAll(line, "--ro-bind-try", one.toString(), one.toString()));
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
    for (var file : ACCOUNTS.entrySet()) {
      Path made = Files.writeString(scratch.etc.resolve(file.getKey()), file.getValue());
      Collections.addAll(line, "--ro-bind", made.toString(), "/etc/" + file.getKey());
    }
    Collections.addAll(line, "--ro-bind", scratch.in.toString(), "/in", "--chdir", "/in");
    Collections.addAll(line, "--bind", scratch.out.toString(), "/out");
    Collections.addAll(line, "--ro-bind", scratch.secrets.toString(), Grant.FOLDER);
    Collections.addAll(line, "--ro-bind", tracer().toString(), "/run/" + TRACER);
    Collections.addAll(line, "--remount-ro", "/", "/run/" + TRACER);
    return line;
  }

  private static Path tracer() throws VaultException {
    Path tracer = Path.of(System.getProperty("java.library.path", ""), TRACER);
    if (!Files.isExecutable(tracer)) {
      throw new VaultException(
          "A part of Coffer is missing (" + tracer + "). Install Coffer again.");
    }
    return tracer;
  }

  private static void send(Grant grant, Map<String, String> environment, OutputStream job)
      throws IOException {
    Map<String, String> all = new TreeMap<>(environment);
    all.putAll(grant.environment());
    List<String> messages = new ArrayList<>();
    grant.arguments().forEach(argument -> messages.add('a' + argument));
    all.forEach((name, value) -> messages.add('e' + name + '=' + value));
    grant.executables().forEach(hash -> messages.add('p' + hash));
    for (String message : messages) {
      job.write(NameBytes.encode(message + '\0'));
    }
  }

  private static SortedMap<String, String> judge(String reports, Grant grant)
      throws VaultException {
    String program = grant.command().getFirst();
    SortedMap<String, String> tools = new TreeMap<>();
    for (String report : Splitter.on('\0').omitEmptyStrings().split(reports)) {
      String text = NameBytes.decode(report.substring(1).getBytes(ISO_8859_1));
      switch (report.charAt(0)) {
        case 't' -> {
          String path = text.substring(HASH_DIGITS);
          // Any other is among the inputs, or was made from them.
          if (path.startsWith("/etc/")
              || SYSTEM.stream().anyMatch(top -> path.startsWith(top + '/'))) {
            tools.put(path, text.substring(0, HASH_DIGITS));
          }
        }
        case 'x' -> {
          if (text.equals("0")) {
            return tools;
          }
          throw new VaultException(
              program
                  + " failed with status "
                  + text
                  + ", so nothing was stored. A build has no network, and can write only to /out"
                  + " and /tmp.");
        }
        case 's' ->
            throw new VaultException(
                program + " was ended by signal " + text + ", so nothing was stored.");
        case 'n' ->
            throw new VaultException(
                "Cannot start "
                    + program
                    + ": "
                    + text
                    + ". A build has only its input and the programs under /usr.");
        case 'r' ->
            throw new VaultException(
                Reason.DAMAGED,
                "The policy "
                    + grant.policy()
                    + " does not permit "
                    + text.substring(HASH_DIGITS)
                    + ", whose SHA-256 is "
                    + text.substring(0, HASH_DIGITS)
                    + ". If that program is right, add the hash to the policy.");
        default ->
            throw new VaultException(
                "Cannot tell which programs the build runs ("
                    + text
                    + "), so nothing was stored. This system has to allow ptrace, and each program"
                    + " has to be readable.");
      }
    }
    throw new VaultException(
        "The build's sandbox did not start, or was killed, so nothing was stored. bwrap needs user"
            + " namespaces, which a container or AppArmor may forbid.");
  }
}
