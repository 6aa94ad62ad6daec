package coffer.cli;

import coffer.sgx.Protection;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What is to guard a new device secret. */
final class ProtectionOption {
  @Option(
      names = "--protection",
      paramLabel = "KIND",
      description =
          "What guards this device's secret: sgx, tpm or software. The default is the best"
              + " available, and this version has only software.")
  private @Nullable Protection given;

  boolean isGiven() {
    return given != null;
  }

  /** Refuses what this computer or this mode cannot do. */
  void check(Mode mode) throws VaultException {
    if (mode == Mode.SEALED) {
      SealedVault.checkAvailable(chosen());
    } else if (given != null) {
      throw new VaultException(
          VaultException.Reason.USAGE, "--protection is for sealed vaults. Leave it out.");
    }
  }

  Protection chosen() {
    return Objects.requireNonNullElseGet(given, Protection::best);
  }
}
