package coffer.core.store;

import coffer.fs.Alert;
import coffer.fs.WitnessState;
import coffer.journal.Journal;
import java.util.List;
import java.util.Optional;

/** What an unlocked vault has of a witness, which may be set or unset at any time. */
public interface WitnessLink {
  WitnessLink NONE = new WitnessLink() {};

  /** A notary that has one. */
  interface Keeper {
    WitnessLink witnessLink();
  }

  /** {@code catchUp} has the journal take in what has arrived. */
  default void follow(Journal journal, Runnable catchUp) {}

  /** Empty if there is no witness. Only if it is to be {@code fresh} does it wait for one. */
  default Optional<WitnessState> state(boolean fresh) {
    return Optional.empty();
  }

  default boolean isStrict() {
    return false;
  }

  /** Gives up on what is missing, and takes the witness as it is. Returns what that has ended. */
  default List<Alert> accept() {
    return List.of();
  }

  /** Once the last segment is written, and while the journal is still open. */
  default void finish() {}
}
