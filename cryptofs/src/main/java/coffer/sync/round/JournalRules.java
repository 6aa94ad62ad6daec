package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;

import coffer.core.integrity.StoredRecords;
import coffer.core.integrity.StoredRecords.Judgement;
import coffer.core.integrity.StoredRecords.Standing;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.WorkFolder.Hold;
import java.io.IOException;
import java.time.Duration;

/**
 * Decides by signed records, for a sealed vault that is unlocked. A version that no record replaces
 * is never given up, whatever the remote shows or a note says.
 */
record JournalRules(LocalSide side, StoredRecords records, Review review) implements Rules {
  /** How long a change of ours waits for the record of the one that it has crossed. */
  private static final Duration CROSSING = Duration.ofSeconds(5);

  /** How long another sync client may take to bring a record after its data. */
  private static final Duration LATE = Duration.ofMinutes(15);

  private static final Duration MONTH = Duration.ofDays(30);

  @Override
  public Step decide(Facts facts) throws IOException {
    FileState file = facts.file();
    if (facts.here() == NONE) {
      return absentHere(facts);
    }
    Judgement ours = review.judge(file, false);
    if (ours.equals(Review.BUSY) && facts.changedThere()) {
      return Step.WAIT;
    }
    if (facts.there() == NONE) {
      return absentThere(facts, ours);
    }
    if (facts.here() == facts.there()) {
      // Where renames have crossed, another computer's ledger may still have it here.
      boolean doubtful = ours.standing() == Standing.MOVED && !file.is(Flag.RECORDED);
      return ours.standing().isReplaced() && !doubtful && !standsIn(file, ours)
          ? Step.REMOVE_HERE
          : Step.AGREE;
    }
    if (!facts.changedThere() && ours.standing().isGood()) {
      return Step.SEND;
    }
    if (!facts.isAtHand()) {
      return Step.FETCH_BACK;
    }
    Standing theirs = records.judge(file.path, facts.theirs(), true).standing();
    if (theirs == Standing.NEWEST && ours.standing() == Standing.NEWEST) {
      ours = review.judge(file, true); // They may be one version, and ours damaged.
    }
    return ours.standing().isGood()
        ? againstGood(facts, ours.standing(), theirs)
        : againstBad(facts, ours, theirs);
  }

  @Override
  public Hold hold(Facts facts) throws IOException {
    FileState file = facts.file();
    if (facts.here() == NONE) {
      return Hold.NOT;
    }
    Standing ours = review.judge(file, false).standing();
    boolean gaveWay =
        ours.isReplaced()
            || (ours == Standing.UNKNOWN
                && file.is(Flag.RECORDED)
                && facts.heard().replaces(facts.here()))
            || (file.kind != Layout.Kind.PAYLOAD && ours != Standing.DAMAGED);
    boolean removed = facts.there() == NONE || facts.there() == facts.here();
    // What is missing may be a later version of it, under another name.
    return gaveWay && !facts.changedHere() && !(removed && review.isAnyMissing())
        ? Hold.NOT
        : Hold.KEPT;
  }

  @Override
  public boolean isReplaced(Facts facts) throws IOException {
    return review.judge(facts.file(), false).standing().isReplaced();
  }

  private Step absentHere(Facts facts) throws IOException {
    FileState file = facts.file();
    if (facts.there() == NONE) {
      return Step.AGREE;
    }
    if (!facts.changedThere() && !file.is(Flag.LOST)) {
      return file.is(Flag.DELETED) ? Step.REMOVE_THERE : Step.LEAVE;
    }
    if (!facts.isAtHand()) {
      return Step.FETCH_BACK;
    }
    Judgement theirs = records.judge(file.path, facts.theirs(), true);
    Step take = facts.changedThere() ? Step.TAKE : Step.FETCH_BACK;
    if (theirs.standing() == Standing.NEWEST) {
      return take;
    }
    if (facts.isUnfinished() && facts.changedThere()) {
      return facts.heard().isOpen() ? Step.WAIT : Step.REMOVE_THERE;
    }
    boolean wanted = records.expects(file.path, 0);
    return switch (theirs.standing()) {
      case NEWEST -> take;
      case UNKNOWN ->
          records.journal.isAlone() && file.kind == Layout.Kind.PAYLOAD ? Step.REFUSE : take;
      case EARLIER -> wanted ? take : Step.REMOVE_THERE;
      case STALE -> wanted && review.isMissing(file.path, theirs) ? Step.REFUSE : Step.REMOVE_THERE;
      case MOVED -> {
        if (facts.isAnnounced() || standsIn(file, theirs)) {
          yield take;
        }
        yield isOverdue(facts) ? Step.REMOVE_THERE : Step.WAIT;
      }
      case DAMAGED -> wanted || !facts.hasLasted(Notes.ABANDONED) ? Step.REFUSE : Step.LEAVE;
    };
  }

  private Step absentThere(Facts facts, Judgement ours) throws IOException {
    FileState file = facts.file();
    if (ours.standing() == Standing.DAMAGED) {
      return facts.isAnnounced() && !records.expects(file.path, 0) ? Step.REMOVE_HERE : Step.BROKEN;
    }
    if (ours.standing().isReplaced()) {
      return standsIn(file, ours) ? Step.LEAVE : Step.REMOVE_HERE;
    }
    if (facts.changedHere()) {
      return Step.SEND;
    }
    // The journal forgets a version that was renamed away and then changed.
    if (ours.standing() == Standing.UNKNOWN
        && (file.is(Flag.RECORDED)
            ? !side.memory.distrust
            : facts.isAnnounced() && !facts.isCrossed())) {
      return Step.REMOVE_HERE;
    }
    if (facts.heard().isOpen() && !(facts.isCrossed() && facts.hasLasted(CROSSING))) {
      return Step.WAIT;
    }
    return facts.heard().any() || facts.isCrossed() ? Step.SEND : Step.REPAIR;
  }

  private Step againstGood(Facts facts, Standing ours, Standing theirs) {
    boolean descends = ours == Standing.UNKNOWN && !facts.isCrossed();
    if (theirs == Standing.NEWEST) {
      return descends ? Step.TAKE : Step.YIELD_NAME;
    }
    if (descends && theirs != Standing.DAMAGED && theirs != Standing.STALE && facts.isAnnounced()) {
      return Step.TAKE;
    }
    boolean unrecorded = theirs == Standing.UNKNOWN || theirs == Standing.MOVED;
    if ((unrecorded || facts.heard().isOpen()) && !isOverdue(facts)) {
      return Step.WAIT;
    }
    if (theirs == Standing.UNKNOWN) {
      return Step.KEEP_NAME;
    }
    return facts.heard().any() || facts.isUnfinished() || facts.file().is(Flag.CONTESTED)
        ? Step.SEND
        : Step.REPAIR;
  }

  private Step againstBad(Facts facts, Judgement ours, Standing theirs) throws IOException {
    boolean damaged = ours.standing() == Standing.DAMAGED;
    Step take = facts.changedThere() ? Step.TAKE : Step.FETCH_BACK;
    if (theirs == Standing.NEWEST) {
      return take;
    }
    // A file that is always being written is never uploaded just as it was recorded.
    boolean vouched = facts.isAnnounced() || side.memory.expectsUnannounced(MONTH);
    if ((theirs == Standing.UNKNOWN && (vouched || damaged))
        || (theirs == Standing.EARLIER && (facts.isAnnounced() || damaged))) {
      return take;
    }
    if (facts.heard().isOpen()) {
      return Step.WAIT;
    }
    if (damaged) {
      return Step.BROKEN;
    }
    return standsIn(facts.file(), ours) ? Step.REFUSE : Step.REMOVE_HERE;
  }

  /** Whether a replaced file is all that there is, until what replaces it has come. */
  private boolean standsIn(FileState file, Judgement judgement) {
    return review.isMissing(file.path, judgement);
  }

  /** Whether a record of what the remote has would have come by now. */
  private boolean isOverdue(Facts facts) {
    if (facts.isCrossed()) {
      return facts.hasLasted(CROSSING) || !facts.heard().isOpen();
    }
    if (facts.isAnnounced()
        || facts.heard().isOpen()
        || (facts.isSeparatedCopy() && side.memory.isAnyoneSending(Notes.ABANDONED))) {
      return facts.hasLasted(Notes.ABANDONED);
    }
    return facts.hasLasted(LATE) || !Memory.isWithin(side.memory.foreignAt, MONTH);
  }
}
