package coffer.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.vault.VaultException;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Asks on the controlling terminal. The JDK's console will not do: it is absent as soon as standard
 * output is a pipe.
 */
final class Terminal {
  private static final File TTY = new File("/dev/tty");

  private Terminal() {}

  /**
   * Reads one line without showing it.
   *
   * @param option what to use instead, if there is no terminal
   */
  static SecretText askSecret(String prompt, String option) throws VaultException {
    return askWords(prompt, 0, option);
  }

  /** Whether somebody is there to answer a question that a script would not expect. */
  static boolean isAttended() {
    try (var _ = new RandomAccessFile(existing(), "rw")) {
      return isOn(0);
    } catch (IOException _) {
      return false;
    }
  }

  /** Whether a descriptor is a terminal. The JDK tells that only of input and output together. */
  static boolean isOn(int descriptor) {
    try {
      Path device = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor));
      return device.toString().matches("/dev/(pts/|tty|console).*");
    } catch (IOException _) {
      return false;
    }
  }

  /** Asks a question whose default answer is no. */
  static boolean confirm(String question, String option) throws VaultException {
    return line(question, option).filter(answer -> answer.matches("(?i)y|yes")).isPresent();
  }

  /** Reads one line, which is shown. */
  static String ask(String question, String option) throws VaultException {
    return line(question, option).orElseThrow(() -> new VaultException("Cancelled."));
  }

  private static Optional<String> line(String question, String option) throws VaultException {
    try (RandomAccessFile tty = new RandomAccessFile(existing(), "rw")) {
      tty.write(question.getBytes(UTF_8));
      return Optional.ofNullable(tty.readLine())
          .map(bytes -> new String(bytes.getBytes(ISO_8859_1), UTF_8).strip());
    } catch (IOException _) {
      throw noTerminal(option);
    }
  }

  /** Reads lines without showing them, until one is empty or they have this many words. */
  static SecretText askWords(String prompt, int words, String option) throws VaultException {
    try (RandomAccessFile tty = new RandomAccessFile(existing(), "rw")) {
      String settings = stty("-g");
      Thread restore = new Thread(() -> restore(settings));
      Runtime.getRuntime().addShutdownHook(restore); // For Ctrl-C.
      try {
        stty("-echo");
        tty.write(prompt.getBytes(UTF_8));
        return readLines(tty, words);
      } finally {
        restore(settings);
        Runtime.getRuntime().removeShutdownHook(restore);
        tty.write('\n');
      }
    } catch (IOException _) {
      throw noTerminal(option);
    }
  }

  private static VaultException noTerminal(String option) {
    return Coffer.misuse("There is no terminal to ask on. Use " + option + ".");
  }

  private static File existing() throws IOException {
    if (!TTY.exists()) { // Opening it for writing would create it.
      throw new IOException("No " + TTY);
    }
    return TTY;
  }

  private static SecretText readLines(RandomAccessFile tty, int words)
      throws IOException, VaultException {
    ByteBuffer line = ByteBuffer.allocateDirect(SecretText.MAX_SIZE);
    int next = tty.read();
    boolean remark = false; // A key file that is pasted in may start with the vault's name.
    for (int last = '\n', seen = 0; next >= 0 && line.hasRemaining(); next = tty.read()) {
      if (next == '\n' && (seen >= words || last == '\n')) {
        break;
      }
      remark = last == '\n' ? next == '#' : remark;
      seen += !remark && Character.isLetter(next) && !Character.isLetter(last) ? 1 : 0;
      line.put((byte) next);
      last = next;
    }
    if (next < 0 && line.position() == 0) {
      throw new VaultException("Cancelled.");
    }
    return new SecretText(line.flip(), "what you typed");
  }

  private static void restore(String settings) {
    try {
      stty(settings);
    } catch (IOException _) {
      // The terminal is gone.
    }
  }

  private static String stty(String argument) throws IOException {
    Process process =
        new ProcessBuilder(List.of("stty", argument))
            .redirectInput(TTY)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException("stty failed");
    }
    return output;
  }
}
