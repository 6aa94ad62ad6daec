package coffer.app.recover;

import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.key.RosterNotes;
import coffer.app.password.NewPassword;
import coffer.app.protection.ProtectionChoice;
import coffer.app.settings.VaultSettings;
import coffer.app.unlock.SavedPassword;
import coffer.app.vaults.VaultModel;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.ParseException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** Sets a new password with a vault's recovery key, which also enrols this computer if need be. */
public final class RecoverModel implements AutoCloseable {
  private static final int MAX_FILE_SIZE = 16 << 10;

  public final StringProperty words = new SimpleStringProperty("");
  public final ProtectionChoice protection;
  public final NewPassword password;
  public final Progress progress;

  private final VaultModel vault;
  private final Services services;

  public RecoverModel(VaultModel vault, Services services) {
    this.vault = vault;
    this.services = services;
    protection = new ProtectionChoice(services);
    password = new NewPassword(services.worker());
    progress = new Progress(services);
  }

  public void load(Path file) {
    progress.fetch(() -> read(file), words::set);
  }

  public void submit(Runnable done) {
    progress.attempt(() -> recover(password.chosen(), done));
  }

  private void recover(Password chosen, Runnable done) {
    String text = words.get();
    Supplier<Protection> guard = protection.settle();
    VaultSettings settings = vault.settings.get();
    AtomicReference<String> again = new AtomicReference<>("");
    progress.run(
        () -> {
          try (chosen;
              RecoveryKey key = parse(text)) {
            Vault found = Vault.at(settings.path(), services.home());
            earlierEntry(found)
                .ifPresent(
                    entry ->
                        again.set(" " + Strings.get("recover.again", RosterNotes.name(entry))));
            found.recover(key, guard.get(), chosen);
            services.warnOfOlderKeyFiles(found);
            services.warnIfKeysAreSynced();
            if (settings.passwordSaved()) {
              SavedPassword.save(vault, settings.path(), chosen, services);
            }
          }
        },
        () -> {
          vault.unlockError.set("");
          vault.reconsider();
          services.notices().show(Strings.get("recover.done", vault.name()) + again.get());
          done.run();
        });
  }

  @Override
  public void close() {
    words.set("");
    password.close();
  }

  private static Optional<Member> earlierEntry(Vault vault) throws VaultException {
    if (!(vault instanceof SealedVault sealed)) {
      return Optional.empty();
    }
    return sealed
        .devices()
        .self()
        .flatMap(sealed.devices().roster()::member)
        .filter(Member::isActive);
  }

  private static RecoveryKey parse(String text) throws VaultException {
    try {
      return RecoveryKey.parse(text);
    } catch (ParseException e) {
      throw mistyped(e);
    }
  }

  private static VaultException mistyped(ParseException e) {
    return new VaultException(Strings.get("recover.mistyped", String.valueOf(e.getMessage())));
  }

  private static String read(Path file) throws VaultException {
    try {
      if (!Files.isRegularFile(file) || Files.size(file) > MAX_FILE_SIZE) {
        throw new VaultException(Strings.get("recover.notKey", file));
      }
      try (RecoveryKey key = RecoveryKey.read(ByteBuffer.wrap(Files.readAllBytes(file)))) {
        return String.join(" ", key.words());
      }
    } catch (ParseException e) {
      throw mistyped(e);
    } catch (IOException e) {
      throw VaultException.cannot(Strings.get("action.read", file), e);
    }
  }
}
