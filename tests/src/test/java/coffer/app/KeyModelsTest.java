package coffer.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.app.create.CreateModel;
import coffer.app.devices.DevicesModel;
import coffer.app.devices.JoinModel;
import coffer.app.key.RecoveryKeyModel;
import coffer.app.options.OptionsModel;
import coffer.app.recover.RecoverModel;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.VaultState;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.Request;
import coffer.vault.DeviceHome;
import coffer.vault.Devices;
import coffer.vault.Enrolment;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

/** Computers and recovery keys. The other computer is another home, without an app. */
class KeyModelsTest extends Windowless {
  private static final Password PASSWORD = new Password(Desktop.PASSWORD);

  private final List<String> firstKey = new ArrayList<>();

  @Test
  void aComputerIsApprovedOnlyWithItsCodeAndThePasswordAndThenRevoked() throws Exception {
    VaultModel vault = listed(sealed(services.home()));
    DevicesModel model = new DevicesModel(vault, services);
    assertThat(approve(model, "AAAA", Desktop.PASSWORD)).contains("No request has arrived");
    Devices other = devices(vault.path(), otherHome());
    String code = other.request("laptop\n", Protection.SOFTWARE, PASSWORD).code();

    assertThat(approve(model, "AAAA-" + code.substring(5), Desktop.PASSWORD)).contains("that code");
    assertThat(approve(model, code, "wrong")).contains("Wrong password");
    assertThat(other.enrolment()).isEqualTo(Enrolment.WAITING);
    assertThat(approve(model, code.toLowerCase(Locale.ROOT), Desktop.PASSWORD)).isEmpty();
    assertThat(other.enrolment()).isEqualTo(Enrolment.ENROLLED);
    assertThat(model.result.get()).contains("laptop\\x0a", code);

    until(() -> model.listing.get() != null);
    model.password.set(Desktop.PASSWORD);
    model.revoke(
        model.listing.get().roster().member(other.self().orElseThrow()).orElseThrow(), () -> {});
    assertThat(outcome(model.progress)).isEmpty();
    assertThat(other.enrolment()).isEqualTo(Enrolment.REVOKED);
  }

  @Test
  void thisComputerShowsAsWaitingThenEnrolledThenRevokedAndMayStillRead() throws Exception {
    VaultModel vault = listed(sealed(otherHome()));
    Devices other = devices(vault.path(), otherHome());
    try (JoinModel model = new JoinModel(vault, services)) {
      model.name.set("desk");
      choose(model.password, Desktop.PASSWORD);
      model.submit(() -> {});
      assertThat(outcome(model.progress)).isEmpty();
    }
    Request request = other.requests().getFirst();
    becomes(vault, new VaultState.Waiting(request.code()));

    other.approve(request, PASSWORD);
    becomes(vault, new VaultState.Locked());
    until(() -> announced.contains("This computer has joined “Taxes”"));

    other.revoke(other.revocable("desk"), PASSWORD);
    becomes(vault, new VaultState.Revoked());
    OptionsModel options = new OptionsModel(vault, services);
    options.readOnly.set(true);
    options.save(() -> {});
    becomes(vault, new VaultState.Locked());
  }

  @Test
  void aRecoveryKeyIsReplacedOnlyOnceItsCopyIsConfirmed() throws Exception {
    VaultModel vault = listed(sealed(services.home()));
    Devices devices = devices(vault.path(), services.home());
    var before = devices.roster().members();
    shown(vault).close();
    services.worker().awaitWork();
    until(() -> services.notices().shown.toString().contains("was not replaced"));
    assertThat(devices.roster().members()).isEqualTo(before);

    RecoveryKeyModel model = shown(vault);
    List<String> words = model.key().words;
    model.next();
    model.next();
    assertThat(outcome(model.progress)).contains("That is not word");
    answer(model.key());
    model.next();
    assertThat(outcome(model.progress)).isEmpty();

    assertThat(recover(vault, firstKey)).contains("has been replaced");
    assertThat(recover(vault, words)).isEmpty();
  }

  @Test
  void aNewCryptomatorVaultsKeyIsConfirmedShownAgainAndResetsThePassword() throws Exception {
    List<String> words;
    try (CreateModel model = submitted(Mode.CRYPTOMATOR)) {
      words = model.key().words;
      model.next();
      answer(model.key());
      assertThat(desktop.path("home/Dropbox/Papers/vault.cryptomator")).doesNotExist();
      model.next();
      until(() -> !created.isEmpty());
    }
    VaultModel vault = listed(created.getFirst());
    assertThat(shown(vault).key().words).hasSize(48).isEqualTo(words);

    List<String> mistyped = new ArrayList<>(words);
    mistyped.set(30, words.get(30) + "q");
    assertThat(recover(vault, mistyped)).contains("Word 31", "nearest is \"" + words.get(30));
    assertThat(recover(vault, words)).isEmpty();
    Vault reset = Vault.at(vault.path(), services.home());
    reset.unlock(new Password("another password"), true, _ -> {}).close();
    assertThatThrownBy(() -> reset.unlock(PASSWORD, true, _ -> {})).hasMessageContaining("Wrong");
  }

  private String approve(DevicesModel model, String code, String password) throws Exception {
    model.code.set(code);
    model.password.set(password);
    model.approve(() -> {});
    assertThat(model.password.isEmpty()).isTrue();
    return outcome(model.progress);
  }

  private RecoveryKeyModel shown(VaultModel vault) throws Exception {
    RecoveryKeyModel model = new RecoveryKeyModel(vault, services);
    model.password.set(Desktop.PASSWORD);
    model.next();
    assertThat(outcome(model.progress)).isEmpty();
    return model;
  }

  private String recover(VaultModel vault, List<String> words) throws Exception {
    try (RecoverModel model = new RecoverModel(vault, services)) {
      model.words.set(String.join(" ", words));
      choose(model.password, "another password");
      model.submit(() -> {});
      return outcome(model.progress);
    }
  }

  private void becomes(VaultModel vault, VaultState state) throws Exception {
    until(
        () -> {
          vault.refresh();
          return vault.state.get().equals(state);
        });
  }

  private Path sealed(DeviceHome home) throws VaultException {
    Path folder = desktop.path("home/Dropbox/Taxes");
    return SealedVault.create(
            folder, home, Protection.SOFTWARE, PASSWORD, key -> firstKey.addAll(key.words()))
        .path();
  }

  private DeviceHome otherHome() {
    return DeviceHome.under(desktop.path("other"));
  }

  private static Devices devices(Path vault, DeviceHome home) throws VaultException {
    return ((SealedVault) Vault.at(vault, home)).devices();
  }
}
