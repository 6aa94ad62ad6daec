package coffer.cli;

import coffer.mount.Syncs;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SafeFiles;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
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

  @Mixin private ProtectionOption protection = new ProtectionOption();
  @Mixin private NameOption name = new NameOption();
  @Mixin private RecoveryKeyOutput key = new RecoveryKeyOutput();

  boolean isAnyGiven() {
    return mode != null || protection.isGiven() || name.isGiven() || key.isGiven();
  }

  /** Refuses all that can be refused before the password is asked for. */
  void check(Path vault, DeviceHome home) throws VaultException {
    protection.check(Objects.requireNonNullElse(mode, Mode.SEALED));
    name.check(Objects.requireNonNullElse(mode, Mode.SEALED));
    Vault.checkNewFolder(vault, home);
    key.check(vault);
  }

  /** A vault on an unplugged drive must not quietly get an empty twin. */
  static void confirmIfVanished(Path vault, DeviceHome home) throws VaultException {
    if (warnIfVanished(vault, home)
        && Terminal.isAttended()
        && !Terminal.confirm("Make a new, empty vault there? [y/N] ", "another folder")) {
      throw new VaultException("No vault was made.");
    }
  }

  /** Returns whether it warned. */
  static boolean warnIfVanished(Path vault, DeviceHome home) {
    boolean vanished = Vault.hasVanishedFrom(vault, home);
    if (vanished) {
      Coffer.say(
          "WARNING: This device knows a vault at "
              + SafeFiles.canonical(vault)
              + ", but it is gone. A new vault there has none of its files. To get those, connect"
              + " its drive, let it sync, restore it, or open it where it was moved to.");
    }
    return vanished;
  }

  /** For a folder that is about to get a new vault. */
  static void dropOldLink(Path folder, DeviceHome home) throws VaultException {
    if (new Syncs(home, folder).unlink(_ -> {})) {
      Coffer.say("The vault that was in this folder was linked to a remote. The new one is not.");
    }
  }

  void checkKeyFileOutside(Path folder) throws VaultException {
    key.checkOutside(folder);
  }

  void create(Path folder, DeviceHome home, Password password) throws VaultException {
    Vault.checkNewFolder(folder, home);
    dropOldLink(folder, home);
    if (mode == Mode.CRYPTOMATOR) {
      Vault vault = CryptomatorVault.create(folder, home, password, key::keep);
      Coffer.say("Created a Cryptomator vault in " + vault.path() + ".");
      Coffer.say("Its password alone opens it, on any computer. The recovery key resets that.");
    } else {
      Protection chosen = protection.chosen();
      Vault vault = SealedVault.create(folder, home, name.chosen(), chosen, password, key::keep);
      Coffer.say("Created a sealed vault in " + vault.path() + ", with " + chosen + " protection.");
      GuessLimit.say(vault);
      Coffer.say(
          "Without this computer, only the recovery key opens this vault: the password is not"
              + " enough. The key is not shown again.");
    }
    key.advise();
  }
}
