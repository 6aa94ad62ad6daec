package coffer.core.shared;

import coffer.core.records.Cut;
import coffer.core.records.Intake;
import coffer.core.records.RecordIndex;
import coffer.core.shared.Statements.Snapshot;
import coffer.fs.History;
import coffer.fs.History.Refusal;
import coffer.fs.SharedHistory;
import coffer.internal.PlainNames;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.Optional;

/** Finds the records that a snapshot's name or a time stands for. */
public final class Moments {
  private final RecordIndex index;
  private final Intake intake;
  private final Statements statements;

  Moments(RecordIndex index, Intake intake, Statements statements) {
    this.index = index;
    this.intake = intake;
    this.statements = statements;
  }

  public Snapshot snapshot(String name) throws Refusal {
    return find(name).orElseThrow(() -> new Refusal(Messages.get("snapshot.unknown", name)));
  }

  public Optional<Snapshot> find(String name) {
    return statements.snapshots().stream()
        .filter(one -> PlainNames.composed(one.name()).equals(PlainNames.composed(name)))
        .findAny();
  }

  /** Fails unless every record of that moment is known. */
  public Cut cutOf(SharedHistory.Moment moment) throws IOException {
    if (moment.snapshot() instanceof String name
        && (moment.time() == null || find(name).isPresent())) {
      Cut.ByReach cut = snapshot(name).cut();
      if (!index.hasAllOf(cut)) {
        throw new Refusal(Messages.get("snapshot.recordsGone", name));
      }
      return cut;
    }
    if (!(moment.time() instanceof Long time)) {
      return Cut.NOW;
    }
    long begins = index.begins();
    if (time < begins) {
      throw new Refusal(
          begins == Long.MAX_VALUE
              ? Messages.get("history.empty")
              : Messages.get("history.tooEarly", History.instant(begins)));
    }
    return index.until(time);
  }

  /** Fails if records are known of that cannot be read, and the moment may include them. */
  public void requireComplete(SharedHistory.Moment moment) throws Refusal {
    if (intake.isStalled() && (moment.snapshot() == null || find(moment.snapshot()).isEmpty())) {
      throw new Refusal(Messages.get("history.recordsDamaged"));
    }
  }
}
