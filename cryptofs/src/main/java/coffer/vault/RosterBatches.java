package coffer.vault;

import coffer.posix.RefusedException;
import coffer.sgx.Board;
import coffer.sgx.EnclaveException;
import coffer.sgx.RosterRecord;
import coffer.sgx.RosterSelection;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Selects from a folder of any size. Each batch of its records is judged together with what was
 * kept of the batches before, in passes until nothing changes.
 */
final class RosterBatches {
  // More than a roster that the first release could open, so that an honest one is a single batch.
  private static final int BATCH_BYTES = RosterRecord.MAX_ROSTER_SIZE;
  private static final int BATCH_RECORDS = 4096;
  private static final int MAX_PASSES = 6;

  private final String vaultId;
  private final @Nullable String pin;
  private final Set<RosterRecord> seen;

  // What is kept, and what has been added since.
  private final Set<RosterRecord> batch = new LinkedHashSet<>();
  private final Set<String> traced = new HashSet<>(); // Ids whose ancestors are in it too.
  private int count;
  private long bytes;

  private boolean overflowed;
  private boolean complete = true;
  private boolean contested;
  private boolean contestedAfterPin;
  private @Nullable RosterSelection selection;

  RosterBatches(String vaultId, @Nullable String pin, Set<RosterRecord> seen) {
    this.vaultId = vaultId;
    this.pin = pin;
    this.seen = seen;
  }

  void read(RosterFiles files) throws IOException {
    files.forEach(this::add);
    endBatch();
    for (int pass = 2; overflowed; pass++) {
      Set<RosterRecord> before = Set.copyOf(batch);
      complete = pass < MAX_PASSES;
      files.forEach(
          record -> {
            add(record);
            if (record.revokes()) {
              addAncestors(record, files);
            }
          });
      endBatch();
      overflowed = pass < MAX_PASSES && !batch.equals(before);
    }
    if (selection == null || selection.roster().board() == null) {
      files.refuseLaterFormat();
    }
  }

  /** Empty without the vault's first record. */
  Optional<RosterSelection> result() throws RefusedException {
    if (selection == null) { // The folder may be gone.
      endBatch();
    }
    // Rivals that fall into different batches are never judged against each other.
    if (contested
        && selection != null
        && selection.roster().board() instanceof Board board
        && !board.founding().equals(pin)) {
      throw new RefusedException(Messages.get("roster.tooManyRivals"));
    }
    return Optional.ofNullable(selection)
        .map(
            last ->
                new RosterSelection(
                    last.roster(), complete, last.undecided(), contestedAfterPin, last.rivals()));
  }

  private void add(RosterRecord record) {
    if (count >= BATCH_RECORDS || bytes > BATCH_BYTES) {
      overflowed = true;
      endBatch();
    }
    include(record);
  }

  /**
   * Until a revocation is admitted, the revoked member's records stand, and can crowd out those
   * that it descends from. No honest record has more ancestors than a roster can hold.
   */
  private void addAncestors(RosterRecord record, RosterFiles files) throws IOException {
    long limit = bytes + RosterRecord.MAX_ROSTER_SIZE;
    for (Deque<String> left = new ArrayDeque<>(record.parents());
        !left.isEmpty() && bytes < limit; ) {
      String id = left.pop();
      if (traced.add(id)) {
        files.forEachWithId(
            id,
            parent -> {
              if (bytes < limit) {
                include(parent);
                left.addAll(parent.parents());
              }
            });
      }
    }
  }

  private void include(RosterRecord record) {
    if (!seen.contains(record) && batch.add(record)) {
      count++;
      bytes += record.sizeInRoster();
    }
  }

  private void endBatch() {
    List<RosterRecord> kept = List.of();
    try {
      selection = RosterSelection.of(vaultId, pin, seen, batch);
      contested |= overflowed && !selection.rivals().isEmpty();
      contestedAfterPin |= selection.contested();
      complete &= selection.complete();
      kept = selection.roster().records();
    } catch (EnclaveException e) {
      if (e.status() != EnclaveException.Status.DAMAGED) { // The first record is yet to come.
        throw e;
      }
    }
    batch.clear();
    batch.addAll(kept);
    traced.clear();
    count = 0;
    bytes = 0;
  }
}
