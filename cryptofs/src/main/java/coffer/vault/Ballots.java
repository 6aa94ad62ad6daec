package coffer.vault;

import coffer.sgx.Board;
import coffer.sgx.BoardSigner;
import coffer.sgx.EnclaveException;
import coffer.sgx.Password;
import coffer.sgx.Proposal;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.RosterSelection;
import coffer.sgx.internal.Messages;
import coffer.vault.SealedVault.Enrolled;
import coffer.vault.VaultException.Reason;
import com.google.common.util.concurrent.Uninterruptibles;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Proposals and votes in a vault's roster folder. No device goes by them, or keeps them, until they
 * add up to a decision.
 */
record Ballots(SealedVault vault) {
  // Smallest first. Any member can sign any amount.
  private static final int MOST_BYTES = 16 << 20;

  Optional<Board> board() throws VaultException {
    Roster roster = vault.roster();
    if (roster.board() == null) {
      return Optional.empty();
    }
    Set<RosterRecord> all = new LinkedHashSet<>(roster.records());
    AtomicLong bytes = new AtomicLong();
    try {
      vault.records.forEachShared(
          record -> {
            if (record.isOfBoard() && bytes.get() < MOST_BYTES && all.add(record)) {
              bytes.addAndGet(record.sizeInRoster());
            }
          });
      return Optional.ofNullable(Roster.verify(roster.vaultId(), all).board());
    } catch (EnclaveException e) {
      throw vault.errors.explain(e);
    }
  }

  /** Stores this device's vote, tells the witness, and fails unless the change is then in force. */
  void cast(Enrolled device, Password password, RosterRecord vote) throws VaultException {
    Proposal proposal = count(device, BoardSigner.of(device.slot(), password), vote);
    vault.witness().tellVote(device, proposal, password);
    if (proposal.state() == Proposal.State.OPEN) {
      throw waiting(vault.roster(), proposal);
    }
  }

  /**
   * Returns the proposal, open or decided. If the vote completes it, it also hands out the keys.
   */
  Proposal count(Enrolled device, BoardSigner signer, RosterRecord vote) throws VaultException {
    vault.records.add(vault.records.extend(device.roster(), vote));
    Roster now = vault.roster();
    Proposal proposal = find(vote.id());
    if (proposal.state() == Proposal.State.OPEN) {
      return proposal;
    }
    if (now.board() == null || now.board().proposal(vote.id()).isEmpty()) {
      throw proposal.state() == Proposal.State.DECIDED
          ? vault.errors.rosterFull()
          : new VaultException(BoardText.whyClosed(proposal));
    }
    if (proposal.state() != Proposal.State.DECIDED) {
      throw new VaultException(BoardText.whyClosed(proposal));
    }
    // A member that has just voted itself out leaves that to the next writer that unlocks.
    if (now.mayWrite(device.slot().memberId()) && !changesNoKey(proposal.change())) {
      handOut(now, signer, proposal.change());
    }
    removeRequest(proposal);
    Uninterruptibles.sleepUninterruptibly(LiveRoster.LAG); // Until a mount here goes by it.
    return proposal;
  }

  Proposal reject(Proposal open, RosterRecord rejection) throws VaultException {
    vault.records.add(List.of(rejection));
    Proposal now = find(open.id());
    if (now.state() == Proposal.State.REJECTED) {
      removeRequest(now);
    }
    return now;
  }

  VaultException waiting(Roster roster, Proposal proposal) {
    String message =
        Messages.get("board.waits", BoardText.needs(roster, proposal), BoardText.shortId(proposal));
    return new VaultException(Reason.WAITING, message, proposal.id());
  }

  private void handOut(Roster now, BoardSigner signer, Proposal.Change change)
      throws VaultException {
    // It may have gone on working, as it had every right to, while the vote was open.
    List<String> pinned =
        switch (change) {
          case Proposal.Revoke revoke when !now.isReader(revoke.member()) ->
              vault.devices().segmentsOf(revoke.member());
          case Proposal.SetRole role -> vault.devices().segmentsOf(role.member());
          default -> List.of();
        };
    RosterRecord keys = signer.handOut(now, pinned);
    if (!RosterSelection.after(now, List.of(keys)).roster().records().contains(keys)) {
      throw new VaultException(Messages.get("board.noRoom"));
    }
    vault.records.add(vault.records.extend(now, keys));
    var _ = vault.roster(); // So that this device remembers it.
  }

  private static boolean changesNoKey(Proposal.Change change) {
    return change instanceof Proposal.SetSetting
        || (change instanceof Proposal.SetRole role && !role.reader());
  }

  private Proposal find(String id) throws VaultException {
    return board()
        .flatMap(board -> board.proposal(id))
        .orElseThrow(() -> new VaultException(Messages.get("board.contradicted")));
  }

  private void removeRequest(Proposal proposal) {
    if (proposal.change() instanceof Proposal.Enrol enrol && enrol.request() != null) {
      RequestFolder.in(vault.path()).remove(Objects.requireNonNull(enrol.request()));
    }
  }
}
