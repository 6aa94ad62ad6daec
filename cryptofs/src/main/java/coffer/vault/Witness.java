package coffer.vault;

import coffer.fs.Alert;
import coffer.fs.WitnessState;
import coffer.heads.Contact;
import coffer.heads.Contact.News;
import coffer.heads.Guards;
import coffer.heads.Lock;
import coffer.heads.Members;
import coffer.heads.Progress;
import coffer.heads.Review;
import coffer.heads.Setting;
import coffer.heads.Signer;
import coffer.journal.Envelope;
import coffer.journal.Journal;
import coffer.sgx.EnclaveException;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.Proposal;
import coffer.sgx.RecoveryKey;
import coffer.sgx.Roster;
import coffer.sgx.SealedCryptor;
import coffer.sgx.Slot;
import coffer.sgx.internal.Messages;
import coffer.vault.SealedVault.Enrolled;
import coffer.vault.VaultException.Reason;
import coffer.witness.Crypto;
import coffer.witness.Hex;
import coffer.witness.Http;
import coffer.witness.WitnessClient;
import coffer.witness.WitnessException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A sealed vault's witness: a server outside the provider that knows how far each device is. */
public final class Witness {
  /** A witness that has answered under its key, which is in hex. */
  public record Address(String url, String key) {
    /** Without a {@code key}, it takes that of whoever answers. */
    public static Address find(String url, @Nullable String key) throws VaultException {
      String where = normalize(url);
      String expected = key == null ? null : key.strip().toLowerCase(Locale.ROOT);
      if (expected != null && !Hex.is(expected, Crypto.KEY_SIZE)) {
        throw new VaultException(Reason.USAGE, Messages.get("witness.badKey"));
      }
      try {
        String found = WitnessClient.keyAt(where);
        if (expected != null && !expected.equals(found)) {
          throw new WitnessException(WitnessException.Kind.OTHER_KEY);
        }
        return new Address(where, found);
      } catch (WitnessException e) {
        throw failure(where, e);
      }
    }

    /** Whether others on the way can read what is said to it. */
    public boolean isExposed() {
      return Http.isExposed(url);
    }

    private static String normalize(String url) throws VaultException {
      try {
        String plain = Http.normalize(url);
        if (plain.matches("[!-~]{1," + Setting.MAX_URL + "}")) {
          return plain;
        }
      } catch (IllegalArgumentException e) {
        throw new VaultException(Reason.USAGE, String.valueOf(e.getMessage()));
      }
      throw new VaultException(Reason.USAGE, Messages.get("witness.badAddress", Setting.MAX_URL));
    }
  }

  private final SealedVault vault;

  Witness(SealedVault vault) {
    this.vault = vault;
  }

  /**
   * How this copy stands, as far as can be told without a key. Empty if the vault has no witness,
   * or this device is not in it.
   *
   * @param ask whether to call the witness first, which can take some seconds
   */
  public Optional<WitnessState> state(boolean ask) throws VaultException {
    Optional<Members> found = members();
    if (found.isEmpty() || contact(found.get()).setting(found.get()).isEmpty()) {
      return Optional.empty();
    }
    Contact contact = contact(found.get());
    if (ask) {
      contact.ask(found.get(), null);
    }
    return Review.of(contact, found.get(), progress(found.get().roster())).map(Review::state);
  }

  public boolean isStrict() throws VaultException {
    return members()
        .flatMap(known -> contact(known).setting(known))
        .filter(Setting::strict)
        .isPresent();
  }

  /** What lets its holder read this vault's heads, and do nothing else. */
  public Optional<String> readToken() throws VaultException {
    return members()
        .flatMap(known -> contact(known).setting(known).flatMap(contact(known)::readToken));
  }

  /** The revoked devices whose shares the witness has yet to destroy, for want of votes. */
  public List<Member> stillUnlocking() throws VaultException {
    return members()
        .filter(known -> known.roster().board() != null)
        .map(known -> new Guards(contact(known), known).stillOpen())
        .orElse(List.of());
  }

  /**
   * For all devices. Nothing changes unless the witness takes this device's head. Under a board,
   * this and {@link #turnOff} fail with {@link Reason#WAITING} until they have their votes.
   *
   * @param invite what a witness that limits new vaults asks for
   */
  public void set(Address at, boolean strict, @Nullable String invite, Password password)
      throws VaultException {
    new WitnessChange(vault).make(new Setting(at.url, at.key, strict), invite, password);
  }

  /** For all devices. It needs no witness. */
  public void turnOff(Password password) throws VaultException {
    new WitnessChange(vault).make(null, null, password);
  }

  /** Whether this device cannot unlock without a witness. */
  public boolean isRequired() throws VaultException {
    Optional<DeviceKeys> keys = vault.keys();
    return keys.isPresent() && vault.slot(keys.get()).lock().isPresent();
  }

  /** The address of a witness that this device needs to unlock, and that the vault has left. */
  public Optional<String> stillNeeded() throws VaultException {
    if (!isRequired()) {
      return Optional.empty();
    }
    Enrolled device = vault.enrolled(true);
    Optional<String> present = Setting.of(device.roster()).map(Setting::key);
    return device
        .lock()
        .map(Lock::setting)
        .filter(at -> !present.equals(Optional.of(at.key())))
        .map(Setting::url);
  }

  /**
   * Makes this device need the witness to unlock. It becomes a new member, and revokes the one that
   * it was, since any copy of that one's slot would open without; but under a board, which lets no
   * member in unasked, it keeps its keys. The vault has to be locked.
   */
  public void require(Password password) throws VaultException {
    new WitnessFactor(vault).add(password);
  }

  /** Undoes that, which takes the witness one last time. */
  public void stopRequiring(Password password) throws VaultException {
    new WitnessFactor(vault).remove(password);
  }

  /** Fails if the vault is strict, and may not be used in this state. */
  public static void requireInStep(Path vault, WitnessState state) throws VaultException {
    if (!state.strict()) {
      return;
    }
    Optional<Alert> worst =
        state.alerts().stream()
            .min(
                Comparator.comparing((Alert alert) -> alert.kind() == Alert.Kind.NO_WITNESS)
                    .thenComparing(alert -> alert.kind().isDelay()));
    if (worst.isPresent()) {
      Alert alert = worst.get();
      boolean away = alert.kind() == Alert.Kind.NO_WITNESS;
      throw new VaultException(
          away ? Reason.FAILED : Reason.DAMAGED,
          Messages.get(
              away ? "witness.away" : "witness.outOfStep", vault, alert.problem(), alert.advice()));
    }
    if (state.state() == WitnessState.State.UNASKED
        && state.devices().stream().anyMatch(WitnessState.Device::self)) {
      throw new VaultException(Messages.get("witness.unasked", vault));
    }
  }

  /** For what a command cannot do without the witness. */
  static VaultException failure(String url, WitnessException e) {
    String advice =
        switch (e.kind) {
          case OTHER_KEY -> Messages.get("witness.advice.otherKey");
          case NOT_INVITED -> Messages.get("witness.advice.invitation");
          case UNREACHABLE -> Messages.get("witness.advice.network");
          default -> Messages.get("witness.advice.tell");
        };
    return new VaultException(
        e.kind == WitnessException.Kind.OTHER_KEY ? Reason.DAMAGED : Reason.FAILED,
        Messages.get("witness.failed", url, e.getMessage(), advice));
  }

  /** After a change of the roster, which stands whatever comes of this. The state says what has. */
  void tell(Slot slot, Password password) throws VaultException {
    Members members = Members.of(vault.roster(), slot.memberId());
    if (contact(members).setting(members).isPresent()) {
      try (SealedCryptor cryptor = slot.unlock(password, members.roster().records())) {
        tell(members, Signer.device(members.self(), cryptor));
      } catch (EnclaveException _) {
        contact(members).noteUntold(members);
      }
    }
  }

  void tell(Members members, Signer signer) throws VaultException {
    var _ = contact(members).tell(members, signer, News.of(progress(members.roster())));
  }

  /** After this device's vote, which stands whatever comes of this. */
  void tellVote(Enrolled before, Proposal proposal, Password password) throws VaultException {
    Members members = Members.of(vault.roster(), before.slot().memberId());
    Contact contact = contact(members);
    Optional<Setting> last = contact.setting(Members.of(before.roster(), members.self().id()));
    boolean decided = proposal.state() == Proposal.State.DECIDED;
    if ((last.isEmpty() && members.setting() == null)
        || !(decided || proposal.change() instanceof Proposal.Revoke)) {
      return;
    }
    try (SealedCryptor cryptor = before.slot().unlock(password, members.roster().records())) {
      Signer signer = Signer.device(members.self(), cryptor);
      Guards guards = new Guards(contact, members);
      switch (proposal.change()) {
        case Proposal.Revoke revoke when !decided ->
            guards.voteToShut(members.roster().member(revoke.member()).orElseThrow(), signer);
        case Proposal.SetSetting setting when setting.name().equals(Setting.NAME) ->
            new WitnessChange(vault).move(last, members.setting(), members, signer);
        case Proposal.SetBoard _ -> {
          tell(members, signer);
          guards.handOver(signer);
        }
        default -> tell(members, signer);
      }
    } catch (EnclaveException | WitnessException _) {
      if (decided) { // Else its next unlocking after the decision casts that vote.
        contact.noteUntold(members);
      }
    }
  }

  /** After the recovery key has set the board. The next unlocking posts the head. */
  void tellOverruled(RecoveryKey key, Proposal founding) throws VaultException {
    Members members = members().orElseThrow();
    try {
      Member recovery = members.roster().member(founding.act().by()).orElseThrow();
      new Guards(contact(members), members).handOver(recovery, key::signHead);
    } catch (WitnessException _) {
      // Revoking a device that keeps its share says so.
    }
  }

  /** As this device sees that roster. */
  Members membersOf(Roster roster, String self) {
    Members members = Members.of(roster, self);
    return KeyFile.isHome(vault.home) ? members.asKeyFile() : members;
  }

  /** Has a new device go by this witness, even if the roster that it is shown names none. */
  void pin(String vaultId, Address at) {
    new Contact(vault.home.vault(vaultId)).choose(new Setting(at.url, at.key, false), true);
  }

  /** Before a recovery, so that a mistaken witness vouches for nothing. */
  void requireKnownAt(Address at, Roster roster, Slot slot, Password password)
      throws VaultException {
    Members members = Members.of(roster, slot.memberId());
    try (SealedCryptor cryptor = slot.unlock(password, roster.records())) {
      Signer signer = Signer.device(members.self(), cryptor);
      if (!contact(members).isKnownAt(new Setting(at.url, at.key, false), members, signer)) {
        throw new VaultException(Messages.get("witness.unknownVault", at.url));
      }
    } catch (WitnessException e) {
      throw failure(at.url, e);
    }
  }

  /** Also as the recovery key, the only one of the two that other devices know. */
  void tellRecovered(Slot slot, Password password, RecoveryKey key) throws VaultException {
    Members members = Members.of(vault.roster(), slot.memberId());
    if (contact(members).setting(members).isPresent()) {
      Member recovery = members.roster().member(members.self().added().by()).orElseThrow();
      try (SealedCryptor cryptor = slot.unlock(password, members.roster().records())) {
        Signer signer = new Signer(recovery, key::signHead, cryptor);
        if (contact(members).tell(members, signer, News.of(Progress.NONE))) {
          tell(members, Signer.device(members.self(), cryptor));
        }
      } catch (EnclaveException _) { // It is enrolled all the same.
        contact(members).noteUntold(members);
      }
    }
  }

  Contact contact(Members members) {
    return new Contact(vault.home.vault(members.roster().vaultId()));
  }

  private Optional<Members> members() throws VaultException {
    Optional<String> self = vault.devices().self();
    if (self.isEmpty()) {
      return Optional.empty();
    }
    Roster roster = vault.roster();
    return roster.member(self.get()).map(member -> membersOf(roster, member.id()));
  }

  Progress progress(Roster roster) throws VaultException {
    List<Envelope> stored =
        vault.envelopes().stream().filter(one -> one.vaultId().equals(roster.vaultId())).toList();
    try {
      Journal.Reach reach = Journal.reachOf(vault.copies().stateOf(vault.path()));
      return Progress.locked(reach.newest(), reach.all(), stored);
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.readJournal", vault.path()), e);
    }
  }
}
