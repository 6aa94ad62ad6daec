package coffer.app.devices;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Worker;
import coffer.app.internal.VaultForm;
import coffer.app.password.NewPassword;
import coffer.app.protection.ProtectionChoice;
import coffer.app.settings.VaultSettings;
import coffer.app.unlock.SavedPassword;
import coffer.app.vaults.VaultModel;
import coffer.app.witness.WitnessChoice;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.Devices;
import coffer.vault.VaultException;
import coffer.vault.Witness;
import java.util.Optional;
import java.util.function.Supplier;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** Asks a sealed vault's other computers to let this one in. */
public final class JoinModel extends VaultForm {
  public final StringProperty name = new SimpleStringProperty("");
  public final ProtectionChoice protection = new ProtectionChoice(services);
  final WitnessChoice witness = new WitnessChoice();
  public final NewPassword password = wiped(new NewPassword(services.worker()), NewPassword::close);

  public JoinModel(VaultModel vault, Services services) {
    super(vault, services);
    services.worker().fetch(Devices::defaultName, this::suggest, progress::fail);
  }

  public void submit(Runnable done) {
    progress.attempt(() -> request(done));
  }

  private void suggest(String hostName) {
    if (name.get().isEmpty()) {
      name.set(hostName);
    }
  }

  private void request(Runnable done) throws VaultException {
    String label = name.get().strip();
    if (label.isEmpty()) {
      throw new VaultException(Strings.get("join.name.empty"));
    }
    Password chosen = password.chosen();
    VaultSettings settings = vault.settings.get();
    Supplier<Protection> kind = protection.settle();
    Worker.Work<Optional<Witness.Address>> named = witness.settle();
    progress.run(
        () -> {
          try (chosen) {
            Optional<Witness.Address> at = named.run();
            Devices devices = services.sealed(settings.path()).devices();
            devices.request(label, kind.get(), chosen);
            if (at.isPresent()) {
              devices.expectWitness(at.get());
            }
            services.warnIfKeysAreSynced();
            if (settings.passwordSaved()) {
              SavedPassword.save(vault, settings.path(), chosen, services);
            }
          }
        },
        () -> {
          vault.reconsider();
          done.run();
        });
  }
}
