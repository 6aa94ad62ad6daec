package coffer.vault;

import coffer.journal.Envelope;
import coffer.sgx.EnclaveException;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.RosterSelection;
import coffer.sgx.Slot;
import coffer.sgx.internal.Messages;
import coffer.vault.SealedVault.Enrolled;
import coffer.vault.VaultException.Reason;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Who can open a sealed vault. Reading that takes no password, and changing it always does, also
 * while the vault is unlocked. Everything goes through the synced folder.
 */
public final class Devices {
  private static final int MOST_PINNED = 520; // A device keeps about 260 segments at most.

  private final SealedVault vault;
  private final RequestFolder requests;

  Devices(SealedVault vault) {
    this.vault = vault;
    this.requests = RequestFolder.in(vault.path());
  }

  /** The computer's host name. */
  public static String defaultName() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    } catch (IOException _) {
      return "computer";
    }
  }

  public Roster roster() throws VaultException {
    return vault.roster();
  }

  /** This device's member id, if it has keys that can be read. */
  public Optional<String> self() throws VaultException {
    Optional<DeviceKeys> keys = vault.keys();
    try {
      return keys.isPresent() ? Optional.of(vault.slot(keys.get()).memberId()) : Optional.empty();
    } catch (VaultException e) {
      if (e.reason() != Reason.NOT_ENROLLED) {
        throw e;
      }
      return Optional.empty();
    }
  }

  public Enrolment enrolment() throws VaultException {
    Optional<String> self = self();
    if (self.isEmpty()) {
      return Enrolment.NONE;
    }
    return roster()
        .member(self.get())
        .map(member -> member.isActive() ? Enrolment.ENROLLED : Enrolment.REVOKED)
        .orElse(Enrolment.WAITING);
  }

  /** Whether this device should make one: concurrent revocations can leave a vault with none. */
  public boolean lacksRecoveryKey() throws VaultException {
    return vault.keys().isPresent()
        && roster().active(Member.Role.RECOVERY_KEY).isEmpty()
        && enrolment() == Enrolment.ENROLLED;
  }

  /** The requests in the folder that nobody has approved, oldest first. Any may be a stranger's. */
  public List<Request> requests() throws VaultException {
    Roster roster = roster();
    return requests.read().stream()
        .filter(request -> request.vaultId().equals(roster.vaultId()))
        .filter(request -> roster.member(request.memberId()).isEmpty())
        .toList();
  }

  /** The request that this device is waiting on. Puts it back if the folder has lost it. */
  public Optional<Request> pending() throws VaultException {
    Optional<String> self = enrolment() == Enrolment.WAITING ? self() : Optional.empty();
    Optional<Request> own =
        vault
            .keys()
            .flatMap(DeviceKeys::request)
            .filter(r -> self.equals(Optional.of(r.memberId())));
    if (own.isPresent()) {
      requests.add(own.get());
    }
    return own;
  }

  /** Fails if {@link #request} would, so that no password need be asked for. */
  public void checkMayRequest() throws VaultException {
    vault.home.requireOutside(vault.path());
    if (enrolment() == Enrolment.ENROLLED) {
      throw new VaultException(Messages.get("device.enrolledAlready"));
    }
    new Foundings(vault).requireUncontested(vault.selection());
    if (roster().active(Member.Role.DEVICE).isEmpty()) {
      throw new VaultException(Messages.get("request.noApprover"));
    }
  }

  /** Makes new keys for this device, under this password, and asks for them to be enrolled. */
  public Request request(String name, Protection protection, Password password)
      throws VaultException {
    return request(protection, password, id -> Slot.apply(protection, password, name, id));
  }

  /** The evidence of this device's request, and of others'. */
  public Attestations attestations() {
    return new Attestations(vault, this);
  }

  /** {@code apply} takes the vault's id. */
  Request request(
      Protection protection, Password password, Function<String, Slot.Application> apply)
      throws VaultException {
    checkMayRequest();
    SealedVault.checkAvailable(protection);
    Vault.checkNewPassword(password);
    Roster roster = roster();
    DeviceKeys keys = DeviceKeys.of(vault.home, roster.vaultId());
    Optional<Request> earlier = keys.request();
    Slot.Application application;
    try {
      application = apply.apply(roster.vaultId());
    } catch (EnclaveException e) {
      throw vault.errors.explain(e);
    }
    keys.join(
        vault.path(),
        roster,
        application.slot(),
        () -> {
          requests.add(application.request());
          keys.store(application.request());
          return roster.records();
        });
    earlier.ifPresent(requests::remove);
    return application.request();
  }

  /** After a request: has this device go by that witness, whatever the folder says. */
  public void expectWitness(Witness.Address witness) throws VaultException {
    vault.witness().pin(roster().vaultId(), witness);
  }

  /** The waiting request with the code that the new device shows. */
  public Request requestWithCode(String code) throws VaultException {
    List<Request> waiting = requests();
    return waiting.stream()
        .filter(request -> request.hasCode(code))
        .findFirst()
        .orElseThrow(
            () ->
                waiting.isEmpty()
                    ? noRequest()
                    : new VaultException(Reason.DAMAGED, Messages.get("request.wrongCode")));
  }

  public VaultException noRequest() {
    return new VaultException(Messages.get("request.none", vault.path()));
  }

  /**
   * Gives a device every key. Its user must have compared the request's code first. Under a board,
   * this and the other changes fail with {@link Reason#WAITING} until they have their votes.
   */
  public void approve(Request request, Password password) throws VaultException {
    Enrolled device = vault.enrolled(false);
    if (device.roster().board() != null) {
      vault.decisions().enrol(request, /* reader= */ false, password);
      return;
    }
    if (device.roster().member(request.memberId()).isPresent()) {
      throw new VaultException(Messages.get("request.approvedBefore"));
    }
    try (device) {
      RosterRecord record = device.slot().approve(password, device.roster().records(), request);
      requireRoom(device.roster(), record);
      publish(device, record);
      requests.remove(request);
      vault.witness().tell(device.slot(), password);
    } catch (EnclaveException e) {
      throw vault.errors.explain(e, password);
    }
  }

  /** The one device that a name, or the start of an id, stands for, if it can be revoked here. */
  public Member revocable(String nameOrId) throws VaultException {
    Enrolled device = vault.enrolled(false);
    vault.checkWriter();
    List<Member> named = named(device.roster(), nameOrId);
    List<Member> active = named.stream().filter(Member::isActive).toList();
    if (active.size() != 1) {
      throw new VaultException(
          Messages.get(
              active.size() > 1
                  ? "revoke.ambiguous"
                  : named.isEmpty() ? "revoke.unknown" : "revoke.already",
              nameOrId));
    }
    Member member = active.getFirst();
    if (member.role() != Member.Role.DEVICE) {
      throw new VaultException(Messages.get("revoke.recoveryKey"));
    }
    if (member.id().equals(device.slot().memberId())) {
      throw new VaultException(Messages.get("revoke.self"));
    }
    new Seats(device.roster()).requireSpare(member);
    return member;
  }

  /** The one device that is shut out, and that a name or the start of an id stands for. */
  public Member revoked(String nameOrId) throws VaultException {
    List<Member> out =
        named(roster(), nameOrId).stream().filter(member -> !member.isActive()).toList();
    if (out.size() != 1) {
      throw new VaultException(
          Messages.get(out.isEmpty() ? "device.noneRevoked" : "device.severalRevoked", nameOrId));
    }
    return out.getFirst();
  }

  static List<Member> named(Roster roster, String nameOrId) {
    return roster.members().stream()
        .filter(
            member ->
                (!nameOrId.isEmpty() && member.name().equals(nameOrId))
                    || (nameOrId.length() >= 4 && member.id().startsWith(nameOrId)))
        .toList();
  }

  /**
   * Shuts a device out of whatever is written from now on, by devices that have heard of it.
   *
   * @return the members that it added, which stay
   */
  public List<Member> revoke(Member member, Password password) throws VaultException {
    String id = revocable(member.id()).id();
    Enrolled device = vault.enrolled(false);
    if (device.roster().board() != null) {
      vault.decisions().revoke(id, password);
      return List.of(); // Whom it proposed, the board has let in.
    }
    try (device) {
      publish(
          device, device.slot().revoke(password, device.roster().records(), id, segmentsOf(id)));
      vault.witness().tell(device.slot(), password);
    } catch (EnclaveException e) {
      throw vault.errors.explain(e, password);
    }
    return roster().members().stream()
        .filter(other -> other.isActive() && other.added().by().equals(id))
        .toList();
  }

  /** Revokes the recovery key for a new one, once {@code keeper} has that. */
  public void replaceRecoveryKey(Password password, Vault.RecoveryKeyKeeper keeper)
      throws VaultException {
    vault.checkWriter();
    try (Enrolled device = vault.enrolled(false)) {
      replaceRecoveryKey(device, password, keeper);
    }
  }

  private void replaceRecoveryKey(
      Enrolled device, Password password, Vault.RecoveryKeyKeeper keeper) throws VaultException {
    Slot.Replacement replacement;
    try {
      replacement = device.slot().replaceRecoveryKey(password, device.roster().records());
    } catch (EnclaveException e) {
      throw vault.errors.explain(e, password);
    }
    try (RecoveryKey key = replacement.recoveryKey()) {
      keeper.keep(key);
    }
    if (device.roster().board() != null) {
      vault.decisions().replaceRecoveryKey(replacement.record(), password);
      return;
    }
    try {
      publish(device, replacement.record());
    } catch (VaultException e) {
      throw new VaultException(e.reason(), Messages.get("recoveryKey.void", e.getMessage()));
    }
    vault.witness().tell(device.slot(), password);
  }

  /** What is left of the room is for revoking. */
  void requireRoom(Roster roster, RosterRecord next) throws VaultException {
    if (!vault.selection().complete() || !RosterSelection.after(roster, List.of(next)).complete()) {
      throw vault.errors.rosterFull();
    }
  }

  /** What a device has recorded so far. */
  List<String> segmentsOf(String memberId) throws VaultException {
    return vault.envelopes().stream()
        .filter(envelope -> envelope.member().equals(memberId))
        .limit(MOST_PINNED)
        .map(Envelope::hash)
        .toList();
  }

  /** Returns once a process that has the vault unlocked here goes by the record. */
  void publish(Enrolled device, RosterRecord record) throws VaultException {
    new Foundings(vault).requireDecided();
    List<RosterRecord> extended = vault.records.extend(device.roster(), record);
    vault.records.add(extended);
    device.keys().tryToRemember(Roster.verify(device.roster().vaultId(), extended));
    Uninterruptibles.sleepUninterruptibly(LiveRoster.LAG);
  }
}
