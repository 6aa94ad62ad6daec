package coffer.core.store;

import coffer.core.content.Operation;
import coffer.core.content.WriteGuard;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Prepares for a crash before the vault is changed. By default it does nothing. */
public interface CrashSafety {
  /** For a vault that is only read, or has yet to be made. */
  record None(boolean hasUnmendedCrash) implements CrashSafety {}

  /** For an open file. Null if its writes need none. */
  default @Nullable WriteGuard guard(Descriptor backing) {
    return null;
  }

  /** Runs a change of entries as one, within a time that the next mount will know of. */
  default <T> T changing(boolean createsFiles, Operation<T> change) throws IOException {
    return change.run();
  }

  /**
   * This device is about to move or date a stored file that the next mount could take for one that
   * sync has brought. It waits for the disk, and never fails.
   */
  default void claim(Place stored) {}

  /**
   * It never fails.
   *
   * @param durably whether to wait for the disk, so that this outlasts a power cut too
   */
  default void claimVersion(VersionClaim claim, boolean durably) {}

  /**
   * The file with one id goes on under another, and may be renamed before that is recorded. It
   * waits for the disk, and never fails.
   */
  default void claimSuccessor(long formerId, long id) {}

  /** Something has been left half done, for the next mount to mend. */
  default void keepAll() {}

  /** Makes all that was written durable. */
  default void checkpoint() throws IOException {}

  /** Whether there are changes that the next checkpoint has to make durable. */
  default boolean isChanging() {
    return false;
  }

  /** Runs the work while nothing is being changed. */
  default <T> T paused(Operation<T> work) throws IOException {
    return work.run();
  }

  /** Sets what to run after each checkpoint that had changes. */
  default void afterChanges(Runnable listener) {}

  /** Whether there are changes that the listener has yet to be told of. */
  default boolean hasUntoldChanges() {
    return false;
  }

  /** Whether an earlier crash stays as it is, since the vault is only read. */
  default boolean hasUnmendedCrash() {
    return false;
  }
}
