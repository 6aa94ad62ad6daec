package coffer.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What is measured. Each works in a folder with {@code vault}, {@code mnt} and {@code pw}. */
enum Subject {
  DISK("bare disk"),
  SEALED("Coffer, sealed"),
  COMPATIBLE("Coffer, Cryptomator mode"),
  GOCRYPTFS("gocryptfs"),
  CRYPTOMATOR("Cryptomator");

  /** Closing returns once the file system is gone. */
  interface Mounted extends AutoCloseable {
    @Override
    void close() throws IOException;
  }

  final String label;

  Subject(String label) {
    this.label = label;
  }

  void create(Shell shell, String protection) throws IOException {
    Files.createDirectory(shell.folder().resolve("vault"));
    Files.createDirectory(shell.folder().resolve("mnt"));
    Files.writeString(shell.folder().resolve("pw"), CryptomatorPeer.PASSWORD);
    switch (this) {
      case DISK -> {}
      case SEALED ->
          shell.run(
              coffer(), "create", "vault", "--password-file=pw", "--protection=" + protection);
      case COMPATIBLE ->
          shell.run(coffer(), "create", "vault", "--password-file=pw", "--mode=cryptomator");
      case GOCRYPTFS -> shell.run("gocryptfs", "-q", "-init", "-passfile", "pw", "vault");
      case CRYPTOMATOR -> CryptomatorPeer.create(shell.folder().resolve("vault"));
    }
  }

  /** With its default settings. */
  Mounted mount(Shell shell) throws IOException {
    return switch (this) {
      case DISK -> () -> {};
      case SEALED, COMPATIBLE -> {
        shell.run(coffer(), "mount", "vault", "mnt", "--password-file=pw");
        yield () -> shell.run(coffer(), "unmount", "mnt");
      }
      case GOCRYPTFS -> {
        shell.run("gocryptfs", "-q", "-nosyslog", "-passfile", "pw", "vault", "mnt");
        yield () -> shell.run("fusermount3", "-u", "mnt");
      }
      case CRYPTOMATOR -> mountCryptomator(shell);
    };
  }

  static String coffer() {
    return System.getProperty("coffer.command");
  }

  private static Mounted mountCryptomator(Shell shell) throws IOException {
    Process peer =
        shell
            .builder(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                CryptomatorPeer.class.getName())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    if (peer.getInputStream().read() < 0) {
      throw new IOException("Cryptomator's libraries did not mount");
    }
    return () -> {
      peer.getOutputStream().close();
      if (peer.onExit().join().exitValue() != 0) {
        throw new IOException("Cryptomator's libraries did not unmount");
      }
    };
  }
}
