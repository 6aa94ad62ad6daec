package coffer.vault;

import coffer.fs.Alert;
import coffer.heads.Contact;
import coffer.heads.Contact.News;
import coffer.heads.Members;
import coffer.heads.Setting;
import coffer.heads.Signer;
import coffer.sgx.EnclaveException;
import coffer.sgx.Password;
import coffer.sgx.Proposal;
import coffer.sgx.RosterRecord;
import coffer.sgx.SealedCryptor;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException.Reason;
import coffer.witness.WitnessException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives a vault a witness, another one, or none. */
record WitnessChange(SealedVault vault) {
  void make(@Nullable Setting next, @Nullable String invite, Password password)
      throws VaultException {
    SealedVault.Enrolled device = vault.enrolled(false);
    Members before = Members.of(device.roster(), device.slot().memberId());
    Contact contact = vault.witness().contact(before);
    if (vault.isReader() && Objects.equals(next, before.setting())) {
      contact.choose(next, false); // Only this device went by another.
      return;
    }
    vault.checkWriter();
    if (awaited(next).orElse(null) instanceof Alert alert) {
      throw new VaultException(
          Reason.DAMAGED, Messages.get("witness.kept", alert.problem(), alert.advice()));
    }
    List<RosterRecord> records = device.roster().records();
    try (device;
        SealedCryptor cryptor = device.slot().unlock(password, records)) {
      Signer signer = Signer.device(before.self(), cryptor);
      if (device.roster().board() != null) {
        propose(next, invite, before, signer, password);
        return;
      }
      RosterRecord record = device.slot().setWitness(password, records, Setting.encode(next));
      vault.devices().requireRoom(device.roster(), record);
      if (next != null) {
        introduce(contact, next, before, signer, invite);
      }
      Optional<Setting> last = contact.setting(before);
      vault.devices().publish(device, record);
      move(last, next, Members.of(vault.roster(), device.slot().memberId()), signer);
    } catch (EnclaveException e) {
      throw vault.errors.explain(e, password);
    }
  }

  /** A missing revocation, if leaving for {@code next} would end the wait for it in silence. */
  private Optional<Alert> awaited(@Nullable Setting next) throws VaultException {
    return vault.witness().state(false).stream()
        .filter(now -> next == null || !next.key().equals(now.key()))
        .flatMap(now -> now.alerts().stream())
        .filter(alert -> alert.kind() == Alert.Kind.AWAITING_REVOCATION)
        .findFirst();
  }

  private void propose(
      @Nullable Setting next,
      @Nullable String invite,
      Members before,
      Signer signer,
      Password password)
      throws VaultException {
    if (next != null) {
      introduce(vault.witness().contact(before), next, before, signer, invite);
    }
    if (Objects.equals(next, before.setting())) {
      vault.witness().contact(before).choose(next, false); // Only this device went by another.
    } else {
      vault.decisions().set(new Proposal.SetSetting(Setting.NAME, Setting.encode(next)), password);
    }
  }

  void move(Optional<Setting> last, @Nullable Setting next, Members after, Signer signer)
      throws VaultException {
    Contact contact = vault.witness().contact(after);
    if (last.isPresent() && (next == null || !next.key().equals(last.get().key()))) {
      // Devices that the provider keeps from this record still go by that one.
      contact.tellFormer(
          last.get(), after, signer, News.of(vault.witness().progress(after.roster())));
    }
    if (awaited(next).isEmpty()) { // Else it moves once that has arrived.
      contact.choose(next, false);
    }
    vault.witness().tell(after, signer);
  }

  private void introduce(
      Contact contact, Setting at, Members members, Signer signer, @Nullable String invite)
      throws VaultException {
    try {
      if (!contact.introduce(
          at, members, signer, News.of(vault.witness().progress(members.roster())), invite)) {
        throw new VaultException(Messages.get("home.full", vault.home.data()));
      }
    } catch (WitnessException e) {
      throw Witness.failure(at.url(), e);
    }
  }
}
