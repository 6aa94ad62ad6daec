package coffer.cli;

import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** How to make a vault, for {@code create} and {@code mount --create}. */
final class CreateOptions {
  static final class ModeName implements ITypeConverter<Mode> {
    @Override
    public Mode convert(String name) {
      return switch (name.toLowerCase(Locale.ROOT)) {
        case "sealed", "sgx" -> Mode.SEALED;
        case "cryptomator" -> Mode.CRYPTOMATOR;
        default -> throw new TypeConversionException("expected sealed or cryptomator");
      };
    }
  }

  @Option(
      names = "--mode",
      paramLabel = "MODE",
      converter = ModeName.class,
      description = {
        "sealed (the default; also called sgx): opens with the password on this computer, or with"
            + " the recovery key.",
        "cryptomator: opens with the password alone, also in Cryptomator's apps."
      })
  private @Nullable Mode mode;

  @Option(
      names = "--protection",
      paramLabel = "KIND",
      description =
          "What guards this device's secret: sgx, tpm or software. The default is the best"
              + " available, and this version has only software.")
  private @Nullable Protection protection;

  @Mixin private KeyOutput key = new KeyOutput();

  boolean isAnyGiven() {
    return mode != null || protection != null || key.isGiven();
  }

  /** Refuses all that can be refused before the password is asked for. */
  void check(Path vault, DeviceHome home) throws VaultException {
    if (mode == Mode.CRYPTOMATOR && (protection != null || key.isGiven())) {
      throw new VaultException(
          Reason.USAGE,
          "--protection and --recovery-key-file are for sealed vaults. Leave them out.");
    }
    SealedVault.checkAvailable(protection());
    Vault.checkNewFolder(vault, home);
    key.checkOutside(vault);
    key.checkNew();
  }

  void checkKeyFileOutside(Path folder) throws VaultException {
    key.checkOutside(folder);
  }

  void create(Path folder, DeviceHome home, Password password) throws VaultException {
    if (mode == Mode.CRYPTOMATOR) {
      Vault vault = CryptomatorVault.create(folder, home, password);
      Coffer.say("Created a Cryptomator vault in " + vault.path() + ".");
      Coffer.say("Its password alone opens it, on any computer. Nothing else does.");
      return;
    }
    Vault vault = SealedVault.create(folder, home, protection(), password, key::keep);
    Coffer.say(
        "Created a sealed vault in " + vault.path() + ", with " + protection() + " protection.");
    Coffer.say(
        "Without this computer, only the recovery key opens this vault: the password is not"
            + " enough.");
    key.advise();
  }

  private Protection protection() {
    return Objects.requireNonNullElseGet(protection, Protection::best);
  }
}
