package coffer.cli;

import coffer.vault.Devices;
import coffer.vault.Mode;
import coffer.vault.VaultException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a device that joins a sealed vault is called. */
final class NameOption {
  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "What to call this device; your provider can read it. Default: its host name.")
  private @Nullable String given;

  boolean isGiven() {
    return given != null;
  }

  void check(Mode mode) throws VaultException {
    if (given != null && mode != Mode.SEALED) {
      throw Coffer.misuse("--name is for sealed vaults. Leave it out.");
    }
  }

  String chosen() {
    return Objects.requireNonNullElseGet(given, Devices::defaultName);
  }
}
