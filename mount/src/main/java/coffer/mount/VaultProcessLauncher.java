package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.SharedHistory.Moment;
import coffer.mount.fuse.FuseServer;
import coffer.sgx.Password;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.KeyFile;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Both ends of starting a vault process in the background. The options go as arguments, the
 * password through a pipe, and one {@link Control.Reply} comes back.
 */
final class VaultProcessLauncher {
  private static final long MAX_LOG_SIZE = 1 << 20;

  private VaultProcessLauncher() {}

  /**
   * Returns, with what the user should be told, once the mount is usable. The process starts while
   * the password is being typed.
   */
  static List<String> start(
      MountOptions options, @Nullable Moment past, DeviceHome home, PasswordSource source)
      throws VaultException {
    return start(options, past, home, source, Map.of());
  }

  static List<String> start(
      MountOptions options,
      @Nullable Moment past,
      DeviceHome home,
      PasswordSource source,
      Map<String, String> environment)
      throws VaultException {
    Optional<File> log = log(home, options.vault());
    Process process;
    try {
      ProcessBuilder builder =
          new ProcessBuilder(
                  Lists.newArrayList(Iterables.concat(command(options, home), arguments(past))))
              .directory(new File("/"))
              .redirectError(log.map(Redirect::appendTo).orElse(Redirect.DISCARD));
      builder.environment().putAll(environment);
      process = builder.start();
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.start"), e);
    }
    try (var replies = process.getInputStream()) {
      try (Password password = source.get()) {
        PasswordFrame.send(password, process.getOutputStream());
      }
      String notices = Control.receive(replies, Control.Reply.class).orThrow().text();
      return List.of(
          Control.GSON.fromJson(Objects.requireNonNullElse(notices, "[]"), String[].class));
    } catch (IOException _) {
      throw new VaultException(
          log.map(file -> Messages.get("process.ended", file))
              .orElseGet(() -> Messages.get("process.endedUnlogged")));
    } catch (VaultException e) {
      process.destroy();
      throw e;
    }
  }

  /** The vault process. */
  public static void main(String[] arguments) {
    FuseServer.leaveTerminal();
    MountOptions options =
        new MountOptions(
            Path.of(arguments[0]),
            Path.of(arguments[1]),
            Boolean.parseBoolean(arguments[2]),
            Boolean.parseBoolean(arguments[3]),
            Duration.parse(arguments[4]),
            arguments.length > 7 && Boolean.parseBoolean(arguments[7]));
    DeviceHome home = new DeviceHome(Path.of(arguments[5]), Path.of(arguments[6]));
    Runtime.getRuntime().addShutdownHook(new Thread(() -> KeyFile.discard(home)));
    try {
      if (arguments.length > 8) {
        Moment past =
            Control.GSON.fromJson(
                new String(Base64.getDecoder().decode(arguments[8]), UTF_8), Moment.class);
        PastProcess.run(
            options,
            past,
            home,
            VaultProcessLauncher::receive,
            () -> reply(Control.Reply.of("[]")));
      } else {
        VaultProcess.run(
            options,
            home,
            VaultProcessLauncher::receive,
            notices -> reply(Control.Reply.of(Control.GSON.toJson(notices))));
      }
      System.exit(0);
    } catch (VaultException e) {
      reply(Control.Reply.failed(e));
      if (arguments.length <= 8) { // That would put a snapshot's name in the log.
        System.err.println(Text.printable(e.getMessage()));
      }
      System.exit(1);
    }
  }

  private static List<String> arguments(@Nullable Moment past) {
    return past == null
        ? List.of()
        : List.of(Base64.getEncoder().encodeToString(Control.GSON.toJson(past).getBytes(UTF_8)));
  }

  private static List<String> command(MountOptions options, DeviceHome home) throws VaultException {
    // Optimizing would take a core for the first minute, to speed up only what ciphers in Java do.
    int tier = Vault.at(options.vault(), home).encryptsInJava() ? 4 : 1;
    String lib = System.getProperty("java.library.path");
    Locale language = Locale.getDefault(Locale.Category.DISPLAY);
    return List.of(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "@" + Path.of(lib, "jvm.options"),
        "@" + Path.of(lib, "vault.options"),
        "-Djava.library.path=" + lib,
        "-Duser.language.display=" + language.getLanguage(),
        "-Duser.country.display=" + language.getCountry(),
        startUpCache(Path.of(lib)),
        "-XX:TieredStopAtLevel=" + tier,
        "-cp",
        lib + "/*",
        VaultProcessLauncher.class.getName(),
        options.vault().toString(),
        options.mountPoint().toString(),
        String.valueOf(options.readOnly()),
        String.valueOf(options.allowOther()),
        options.idleLock().toString(),
        home.data().toString(),
        home.state().toString(),
        String.valueOf(options.noExec()));
  }

  /**
   * The option for the one that {@code make-cache} has made for this folder, or for the JDK's own.
   */
  private static String startUpCache(Path lib) {
    try {
      if (Files.readString(lib.resolve("start.folder")).equals(lib.getParent() + "\n")) {
        return "-XX:AOTCache=" + lib.resolve("start.aot");
      }
    } catch (IOException _) {
      // There is none.
    }
    return "-Xshare:auto";
  }

  /** Empty if the home cannot be written. A status shows the same warnings. */
  private static Optional<File> log(DeviceHome home, Path vault) {
    try {
      Path folder = SafeFiles.createPrivateDirectories(home.state().resolve("logs"));
      Path log = folder.resolve(Control.key(vault) + ".log");
      if (Files.exists(log) && Files.size(log) > MAX_LOG_SIZE) {
        Files.move(log, Path.of(log + ".old"), StandardCopyOption.REPLACE_EXISTING);
      }
      Files.newOutputStream(log, StandardOpenOption.CREATE, StandardOpenOption.APPEND).close();
      return Optional.of(log.toFile());
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  private static Password receive() throws VaultException {
    return PasswordFrame.receive(new FileInputStream(FileDescriptor.in).getChannel());
  }

  private static void reply(Control.Reply reply) {
    try {
      Control.send(System.out, reply);
    } catch (IOException _) {
      // Nobody is waiting any more.
    }
  }
}
