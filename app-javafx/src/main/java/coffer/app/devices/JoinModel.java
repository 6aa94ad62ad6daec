package coffer.app.devices;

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
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.Request;
import coffer.vault.Attestations;
import coffer.vault.Devices;
import coffer.vault.VaultException;
import coffer.vault.Witness;
import java.util.Optional;
import java.util.function.Supplier;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** Asks a sealed vault's other computers to let this one in. */
public final class JoinModel extends VaultForm {
  public final StringProperty name = new SimpleStringProperty("");
  public final ProtectionChoice protection = new ProtectionChoice(services);
  final WitnessChoice witness = new WitnessChoice();
  public final NewPassword password = wiped(new NewPassword(services.worker()), NewPassword::close);

  /** Whether the request gets evidence of this computer's hardware, if that can give any. */
  public final BooleanProperty proves = new SimpleBooleanProperty(true);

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
    boolean proving = proves.get();
    progress.run(
        () -> {
          try (chosen) {
            Optional<Witness.Address> at = named.run();
            Devices devices = services.sealed(settings.path()).devices();
            String said = ask(devices, label, kind.get(), chosen, proving);
            if (at.isPresent()) {
              devices.expectWitness(at.get());
            }
            if (!said.isEmpty()) {
              services.notices().show(settings.path(), said);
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

  /** Returns what the user should know of the evidence. */
  private static String ask(
      Devices devices, String label, Protection kind, Password chosen, boolean proving)
      throws VaultException {
    String said = "";
    Request request;
    if (proving && kind != Protection.SOFTWARE) {
      Attestations.Offer offer = devices.attestations().request(label, kind, chosen);
      request = offer.request();
      said =
          offer.chip() instanceof String chip
              ? Words.comparable(Strings.get("join.offered.tpm", chip))
              : Strings.get(offer.quoted() ? "join.offered.sgx" : "join.offered.none");
    } else {
      request = devices.request(label, kind, chosen);
    }
    return devices.attestations().shortfall(request).isEmpty()
        ? said
        : Strings.get("join.shortfall");
  }
}
