package coffer.vault;

import coffer.attest.Policy;
import coffer.sgx.Board;
import coffer.sgx.BoardPolicy;
import coffer.sgx.BoardSigner;
import coffer.sgx.EnclaveException;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.Proposal;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.internal.Messages;
import coffer.vault.SealedVault.Enrolled;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A vault's board, and the changes that take its approval. Each call that changes something casts
 * this device's vote, and returns only if the change is then in force. Otherwise it fails with
 * {@link Reason#WAITING} and the proposal's id, once the proposal is in the vault's folder.
 */
public final class Decisions {
  private static final int SHORTEST_ID = 8;

  private final SealedVault vault;
  private final Ballots ballots;

  Decisions(SealedVault vault) {
    this.vault = vault;
    this.ballots = new Ballots(vault);
  }

  /** With every proposal that is in the vault's folder. Empty in format 1. */
  public Optional<Board> board() throws VaultException {
    return ballots.board();
  }

  /** The foundings of a board that this device does not follow. */
  public List<Proposal> rivals() throws VaultException {
    return vault.selection().rivals();
  }

  /** What this device's user has to be told. It takes no key. */
  public BoardNotices notices() {
    return new BoardNotices(vault);
  }

  /** Fails unless there is a board, and this device may put something to it. */
  public void checkMayPropose() throws VaultException {
    var _ = requireBoard(writer().roster());
  }

  /** The policy for devices with these names, or starts of ids. */
  public BoardPolicy policy(List<String> members, int approvals, List<String> vetoes)
      throws VaultException {
    return new Seats(writer().roster()).policy(members, approvals, vetoes);
  }

  /** The first time, this upgrades the vault to format 2, which no earlier Coffer opens. */
  public void setBoard(BoardPolicy policy, Password password) throws VaultException {
    propose(new Proposal.SetBoard(policy), password, (by, roster) -> by.setBoard(roster, policy));
  }

  /** The same without a vote. Nothing counts any more that this device has not heard of. */
  public void setBoard(BoardPolicy policy, RecoveryKey key) throws VaultException {
    vault.checkRecoveryKey(key);
    Enrolled device = writer();
    Protection protection = device.slot().protection();
    BoardSigner signer = BoardSigner.of(key, protection);
    try {
      vault
          .witness()
          .tellOverruled(
              key, ballots.count(device, signer, signer.setBoard(device.roster(), policy)));
    } catch (EnclaveException e) {
      throw vault.errors.explainRecovery(e);
    }
  }

  /** Its user must have compared the request's code first. */
  public void enrol(Request request, boolean reader, Password password) throws VaultException {
    checkMayPropose();
    Proposal.Enrol change = new Proposal.Enrol(request.memberId(), request.name(), reader, request);
    if (openFor(change).isEmpty() && vault.roster().member(request.memberId()).isPresent()) {
      throw new VaultException(Messages.get("request.approvedBefore"));
    }
    propose(change, password, (by, roster) -> by.enrol(roster, request, reader));
  }

  /** The active device that a name, or the start of an id, stands for, if it can have that role. */
  public Member assignable(String nameOrId, boolean reader) throws VaultException {
    Roster roster = writer().roster();
    Board board = requireBoard(roster);
    Member member = new Seats(roster).device(nameOrId);
    if (reader && board.seats(member.id())) {
      throw new VaultException(Messages.get("board.seated", member.label()));
    }
    return member;
  }

  /** Does nothing if it has that role. */
  public void setRole(Member member, boolean reader, Password password) throws VaultException {
    String id = assignable(member.id(), reader).id();
    if (vault.roster().isReader(id) != reader) {
      List<String> pinned = reader ? vault.devices().segmentsOf(id) : List.of();
      propose(
          new Proposal.SetRole(id, reader),
          password,
          (by, roster) -> reader ? by.makeReader(roster, id, pinned) : by.makeWriter(roster, id));
    }
  }

  /** Sets something that all devices share; {@link Board#setting} reads it. */
  public void set(Proposal.SetSetting setting, Password password) throws VaultException {
    checkMayPropose();
    propose(setting, password, (by, roster) -> by.set(roster, setting));
  }

  /**
   * Makes a reader that is only a new file.
   *
   * @param made told of its request once the file is there, since the voters need its code
   */
  public void addKey(String name, Path file, Password password, KeyFile.Listener made)
      throws VaultException {
    Roster roster = writer().roster();
    String founding = requireBoard(roster).founding();
    if (!vault.devices().attestations().policies().isEmpty()) {
      throw new VaultException(Messages.get("board.keyFileUnproved"));
    }
    Request request;
    try {
      request = KeyFile.create(file, name, roster.vaultId(), founding);
    } catch (EnclaveException e) {
      throw vault.errors.explain(e);
    }
    try {
      enrol(request, /* reader= */ true, password);
    } catch (VaultException e) {
      if (e.reason() == Reason.WAITING) {
        made.made(request);
      } else if (ballots.board().filter(board -> enrols(board, request)).isEmpty()) {
        discard(file);
      }
      throw e;
    }
  }

  /** The open proposal whose id starts so, if this device has a say in it. */
  public Proposal votable(String start, boolean rejecting) throws VaultException {
    Enrolled device = writer();
    Board board = requireBoard(ballots.board());
    String prefix = start.strip().toLowerCase(Locale.ROOT);
    if (!prefix.matches("[0-9a-f]{" + SHORTEST_ID + ",64}")) {
      throw new VaultException(Reason.USAGE, Messages.get("proposal.badId"));
    }
    List<Proposal> found =
        board.proposals().stream().filter(one -> one.id().startsWith(prefix)).toList();
    if (found.size() != 1) {
      throw new VaultException(
          found.isEmpty() ? Messages.get("proposal.unknown") : Messages.get("proposal.ambiguous"));
    }
    Proposal proposal = found.getFirst();
    String self = device.slot().memberId();
    if (proposal.state() != Proposal.State.OPEN) {
      throw new VaultException(BoardText.whyClosed(proposal));
    }
    if (!board.seats(self) && !(rejecting && proposal.act().by().equals(self))) {
      throw new VaultException(Messages.get("vote.notSeated"));
    }
    if (!rejecting && proposal.rejections().contains(self)) {
      throw new VaultException(Messages.get("vote.rejectedBefore"));
    }
    return proposal;
  }

  /** Fails unless the code is that of the device which the proposal lets in, if it does. */
  public static void checkCode(Proposal proposal, @Nullable String code) throws VaultException {
    if (proposal.change() instanceof Proposal.Enrol enrol
        && (code == null || enrol.request() == null || !enrol.request().hasCode(code))) {
      throw new VaultException(Reason.DAMAGED, Messages.get("vote.wrongCode"));
    }
  }

  /** For an enrolment, {@code code} is what the new device's own screen shows. */
  public void approve(Proposal proposal, @Nullable String code, Password password)
      throws VaultException {
    Proposal open = votable(proposal.id(), false);
    checkCode(open, code);
    sign(open.change(), password, (by, roster) -> by.approve(roster, open));
  }

  /** Says no, or withdraws what this device has proposed. Returns the proposal as it is then. */
  public Proposal reject(Proposal proposal, Password password) throws VaultException {
    Proposal open = votable(proposal.id(), true);
    Enrolled device = writer();
    try (device) {
      return ballots.reject(
          open, BoardSigner.of(device.slot(), password).reject(device.roster(), open));
    } catch (EnclaveException e) {
      throw explain(e, password);
    }
  }

  /**
   * Makes this device go by that founding of a board, whatever contradicts it; or by none, with
   * {@code "none"}. Its user must have the id from a member.
   */
  public void follow(String founding) throws VaultException {
    new Foundings(vault).follow(founding);
  }

  void revoke(String member, Password password) throws VaultException {
    // What a reader has signed must not come to count by its revocation.
    List<String> pinned =
        vault.roster().isReader(member) ? List.of() : vault.devices().segmentsOf(member);
    propose(
        new Proposal.Revoke(member), password, (by, roster) -> by.revoke(roster, member, pinned));
  }

  /** Its user has the new words by now, so a failure says which ones to keep. */
  void replaceRecoveryKey(RosterRecord proposal, Password password) throws VaultException {
    try {
      cast(proposal, password);
    } catch (VaultException e) {
      if (e.reason() == Reason.WAITING) {
        throw e;
      }
      throw new VaultException(e.reason(), Messages.get("recoveryKey.unsettled", e.getMessage()));
    }
  }

  private void cast(RosterRecord vote, Password password) throws VaultException {
    try (Enrolled device = writer()) {
      ballots.cast(device, password, vote);
    } catch (EnclaveException e) {
      throw explain(e, password);
    }
  }

  /** A second member's command for the same change is its vote. */
  private void propose(
      Proposal.Change change, Password password, BiFunction<BoardSigner, Roster, RosterRecord> make)
      throws VaultException {
    Enrolled device = writer();
    Optional<Proposal> open = openFor(change);
    if (open.isEmpty()) {
      sign(change, password, make);
    } else if (requireBoard(device.roster()).seats(device.slot().memberId())) {
      sign(change, password, (by, roster) -> by.approve(roster, open.get()));
    } else {
      throw ballots.waiting(device.roster(), open.get());
    }
  }

  private Optional<Proposal> openFor(Proposal.Change change) throws VaultException {
    String self = vault.devices().self().orElse("");
    return ballots.board().map(Board::proposals).orElse(List.of()).stream()
        .filter(one -> one.state() == Proposal.State.OPEN && !one.rejections().contains(self))
        .filter(one -> one.undoes().isEmpty()) // Such a vote has to be shown what it undoes.
        .filter(one -> isSame(one.change(), change))
        .findFirst();
  }

  private static boolean isSame(Proposal.Change one, Proposal.Change other) {
    if (one instanceof Proposal.Enrol theirs && other instanceof Proposal.Enrol own) {
      return theirs.member().equals(own.member()) && theirs.reader() == own.reader();
    }
    return one.equals(other);
  }

  /** Every yes of this device passes through here, but for a new recovery key that it proposes. */
  private void sign(
      Proposal.Change change, Password password, BiFunction<BoardSigner, Roster, RosterRecord> make)
      throws VaultException {
    Enrolled device = writer();
    if (change instanceof Proposal.Enrol enrol && enrol.request() instanceof Request request) {
      var _ = vault.devices().attestations().require(request, Policy.NONE);
    }
    BoardSigner signer = BoardSigner.of(device.slot(), password);
    try (device) {
      RosterRecord record = make.apply(signer, device.roster());
      if (change instanceof Proposal.Enrol || change instanceof Proposal.SetSetting) {
        vault.devices().requireRoom(device.roster(), record);
      }
      ballots.cast(device, password, record);
    } catch (EnclaveException e) {
      throw explain(e, password);
    }
  }

  private Enrolled writer() throws VaultException {
    Enrolled device = vault.enrolled(false);
    vault.checkWriter();
    new Foundings(vault).requireDecided();
    return device;
  }

  private VaultException explain(EnclaveException e, Password password) {
    return e.status() == EnclaveException.Status.BAD_ARGUMENT
        ? new VaultException(Messages.get("board.notAllowed"))
        : vault.errors.explain(e, password);
  }

  private static Board requireBoard(Roster roster) throws VaultException {
    return requireBoard(Optional.ofNullable(roster.board()));
  }

  private static Board requireBoard(Optional<Board> board) throws VaultException {
    return board.orElseThrow(() -> new VaultException(Messages.get("board.none")));
  }

  private static boolean enrols(Board board, Request request) {
    return board.proposals().stream()
        .anyMatch(
            one ->
                one.change() instanceof Proposal.Enrol enrol
                    && enrol.member().equals(request.memberId()));
  }

  private static void discard(Path file) {
    try {
      Files.delete(file);
    } catch (IOException _) {
      // Left behind, it opens nothing.
    }
  }
}
