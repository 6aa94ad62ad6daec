package coffer.attest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.sgx.internal.TpmChip;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A folder in which tpms.sh and quotes.py make what the tests need. */
final class Workshop implements AutoCloseable {
  static final Path CHECKOUT = Path.of(System.getProperty("coffer.root"));

  private final Path folder;
  private final List<Process> chips = new ArrayList<>();

  Workshop(Path folder) {
    this.folder = folder;
  }

  void sh(String script) throws Exception {
    Process process = start(script);
    String said = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as("%s%n%s", script, said).isZero();
  }

  TpmChip powerOn(String chip) throws Exception {
    chips.add(start("power_on " + chip));
    sh("use_tpm " + chip);
    return new TpmChip("swtpm:path=" + folder.resolve(chip).resolve("socket"));
  }

  byte[] read(String file) throws IOException {
    return Files.readAllBytes(folder.resolve(file));
  }

  @Override
  public void close() {
    chips.forEach(chip -> chip.destroyForcibly().onExit().join());
  }

  private Process start(String script) throws IOException {
    String start =
        "source \"$0/tpms.sh\"; quotes() { /usr/bin/python3 -B \"$0/quotes.py\" \"$@\"; }; ";
    Path scripts = CHECKOUT.resolve("cryptofs/src/test/resources/coffer/attest");
    return new ProcessBuilder("bash", "-euo", "pipefail", "-c", start + script, scripts.toString())
        .directory(folder.toFile())
        .redirectErrorStream(true)
        .start();
  }
}
