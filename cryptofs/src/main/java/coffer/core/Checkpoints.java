package coffer.core;

import coffer.core.content.Operation;
import coffer.core.crash.UndoLog;
import coffer.core.history.Recorder;
import coffer.core.integrity.JournalObserver;
import org.jspecify.annotations.Nullable;

/**
 * What follows each checkpoint of the undo log: the journal's group, and then the history's turn.
 */
record Checkpoints(@Nullable JournalObserver observer, Recorder recorder)
    implements UndoLog.Follower {
  @Override
  public Operation<?> cut() {
    Runnable recorded = recorder.cut();
    Operation<?> group = observer == null ? () -> this : observer.cut();
    return () -> {
      var _ = group.run();
      recorded.run();
      return this;
    };
  }

  @Override
  public boolean isFull() {
    return observer != null && observer.isFull();
  }
}
