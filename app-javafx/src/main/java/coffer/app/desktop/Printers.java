package coffer.app.desktop;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.app.core.Strings;
import coffer.vault.VaultException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** Prints plain text through CUPS. Both calls block. */
public final class Printers {
  private Printers() {}

  public static List<String> list() {
    try {
      return run("", "lpstat", "-e").lines().filter(name -> !name.isBlank()).toList();
    } catch (IOException _) {
      return List.of();
    }
  }

  public static void print(String printer, String text) throws VaultException {
    try {
      run(text, "lp", "-d", printer, "-t", "Coffer");
    } catch (IOException _) {
      throw new VaultException(Strings.get("print.failed", printer));
    }
  }

  private static String run(String input, String... command) throws IOException {
    Process process =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    try (OutputStream in = process.getOutputStream()) {
      in.write(input.getBytes(UTF_8));
    }
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(command[0] + " failed");
    }
    return output;
  }
}
