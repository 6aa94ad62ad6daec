package coffer.app.recover;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.core.Worker;
import coffer.app.internal.VaultForm;
import coffer.app.password.NewPassword;
import coffer.app.protection.ProtectionChoice;
import coffer.app.settings.VaultSettings;
import coffer.app.unlock.SavedPassword;
import coffer.app.vaults.VaultModel;
import coffer.app.witness.WitnessChoice;
import coffer.mount.Text;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.vault.Devices;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.Witness;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.ParseException;
import java.util.Optional;
import java.util.function.Supplier;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** Sets a new password with a vault's recovery key, which also enrols this computer if need be. */
public final class RecoverModel extends VaultForm {
  private static final int MAX_FILE_SIZE = 16 << 10;

  public final StringProperty words = new SimpleStringProperty("");
  public final ProtectionChoice protection = new ProtectionChoice(services);
  final WitnessChoice witness = new WitnessChoice();
  public final NewPassword password = wiped(new NewPassword(services.worker()), NewPassword::close);

  public RecoverModel(VaultModel vault, Services services) {
    super(vault, services);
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
    Worker.Work<Optional<Witness.Address>> named = witness.settle();
    change(
        () -> {
          try (chosen;
              RecoveryKey key = parse(text)) {
            Vault found = Vault.at(settings.path(), services.home());
            Optional<Member> earlier = earlierEntry(found);
            if (found instanceof SealedVault sealed
                && named.run().orElse(null) instanceof Witness.Address at) {
              sealed.recover(key, Devices.defaultName(), guard.get(), chosen, at);
            } else {
              found.recover(key, guard.get(), chosen);
            }
            services.warnOfOlderKeyFiles(found);
            services.warnIfKeysAreSynced();
            if (settings.passwordSaved()) {
              SavedPassword.save(vault, settings.path(), chosen, services);
            }
            return earlier.map(
                entry ->
                    " "
                        + Strings.get(
                            "recover.again",
                            Text.printable(entry.name()),
                            Words.time(entry.lastAct().time())));
          }
        },
        again -> {
          vault.unlockError.set("");
          vault.reconsider();
          String news = Strings.get("recover.done", vault.name());
          again.ifPresentOrElse(more -> notice(news + more), () -> briefly(news));
          done.run();
        },
        _ -> {});
  }

  @Override
  public void close() {
    super.close();
    words.set("");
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
      throw VaultException.failed(Strings.get("cannot.read", file), e);
    }
  }
}
