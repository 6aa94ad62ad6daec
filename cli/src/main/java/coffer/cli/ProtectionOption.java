package coffer.cli;

import coffer.sgx.Protection;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** What is to guard a new device secret. */
final class ProtectionOption {
  static final class Kind implements ITypeConverter<Protection> {
    @Override
    public Protection convert(String text) {
      return Arrays.stream(Protection.values())
          .filter(kind -> kind.toString().equalsIgnoreCase(text))
          .findFirst()
          .orElseThrow(() -> new TypeConversionException("expected sgx, tpm or software"));
    }
  }

  @Option(
      names = "--protection",
      paramLabel = "KIND",
      converter = Kind.class,
      description =
          "What guards this device's secret: sgx, tpm or software. The default is the best that"
              + " works here. sgx-simulated is for developers, and guards nothing.")
  private @Nullable Protection given;

  private @Nullable Protection chosen;

  boolean isGiven() {
    return given != null;
  }

  /** Refuses what this computer or this mode cannot do, and says what is passed over. */
  void check(Mode mode) throws VaultException {
    if (mode == Mode.SEALED) {
      SealedVault.checkAvailable(chosen());
      if (given == null) {
        chosen().passedOver().forEach(Coffer::say);
      } else if (given == Protection.SGX_SIMULATED) {
        Coffer.say("The SGX simulator is for testing: its sealing key is public.");
      }
    } else if (given != null) {
      throw Coffer.misuse("--protection is for sealed vaults. Leave it out.");
    }
  }

  Protection chosen() {
    if (chosen == null) {
      chosen = Objects.requireNonNullElseGet(given, Protection::best);
    }
    return chosen;
  }
}
