package coffer.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SafeFiles;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** How to make a vault, for {@code create} and {@code mount --create}. */
final class CreateOptions {
  private static final int WORDS_PER_LINE = 6;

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

  @Option(
      names = "--recovery-key-file",
      paramLabel = "OUT",
      description = "Save the recovery key in the new file OUT instead of printing it.")
  private @Nullable Path keyFile;

  boolean isAnyGiven() {
    return mode != null || protection != null || keyFile != null;
  }

  /** Refuses all that can be refused before the password is asked for. */
  void check(Path vault, DeviceHome home) throws VaultException {
    if (mode == Mode.CRYPTOMATOR && (protection != null || keyFile != null)) {
      throw new VaultException(
          Reason.USAGE,
          "--protection and --recovery-key-file are for sealed vaults. Leave them out.");
    }
    SealedVault.checkAvailable(protection());
    Vault.checkNewFolder(vault, home);
    checkKeyFileOutside(vault);
    if (keyFile != null && Files.exists(keyFile, LinkOption.NOFOLLOW_LINKS)) {
      throw new VaultException(
          keyFile + " already exists, and may be another vault's key. Choose a new file name.");
    }
  }

  void checkKeyFileOutside(Path folder) throws VaultException {
    if (keyFile != null && SafeFiles.canonical(keyFile).startsWith(SafeFiles.canonical(folder))) {
      throw new VaultException(
          "The recovery key must not be kept in " + folder + ". Save it somewhere else.");
    }
  }

  void create(Path folder, DeviceHome home, Password password) throws VaultException {
    if (mode == Mode.CRYPTOMATOR) {
      Vault vault = CryptomatorVault.create(folder, home, password);
      Coffer.say("Created a Cryptomator vault in " + vault.path() + ".");
      Coffer.say("Its password alone opens it, on any computer. Nothing else does.");
      return;
    }
    Vault vault = SealedVault.create(folder, home, protection(), password, this::keep);
    Coffer.say(
        "Created a sealed vault in " + vault.path() + ", with " + protection() + " protection.");
    Coffer.say(
        "Without this computer, only the recovery key opens this vault: the password is not"
            + " enough.");
    Coffer.say(
        keyFile == null
            ? "Write the 24 words down now. They are not shown again."
            : "The recovery key is in " + keyFile + ". Print it or move it off this computer.");
    Coffer.say("Keep it out of your cloud folder: anyone who has both can read your files.");
  }

  private Protection protection() {
    return Objects.requireNonNullElseGet(protection, Protection::best);
  }

  private void keep(RecoveryKey key) throws VaultException {
    List<String> words = key.words();
    StringBuilder text = new StringBuilder();
    for (int i = 1; i <= words.size(); i++) {
      text.append(words.get(i - 1)).append(i % WORDS_PER_LINE == 0 ? '\n' : ' ');
    }
    if (keyFile != null && !keyFile.toString().equals("-")) {
      try {
        SafeFiles.create(keyFile, text.toString().getBytes(US_ASCII));
        return;
      } catch (IOException e) {
        throw VaultException.cannot("save the recovery key in " + keyFile, e);
      }
    }
    keyFile = null;
    Coffer.say("Your recovery key:");
    Coffer.say("");
    System.out.print(text);
    if (System.out.checkError()) {
      throw new VaultException(
          "Cannot print the recovery key, so no vault was made. Use --recovery-key-file.");
    }
    Coffer.say("");
  }
}
