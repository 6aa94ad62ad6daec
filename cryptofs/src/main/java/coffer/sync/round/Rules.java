package coffer.sync.round;

import coffer.sync.local.WorkFolder.Hold;
import java.io.IOException;

/** Decides what to do with a file under {@code d/}, or a key file. It changes nothing stored. */
interface Rules {
  Step decide(Facts facts) throws IOException;

  /** What becomes of the file here, if the last decision replaces or removes it. */
  Hold hold(Facts facts) throws IOException;

  /** Whether the file here may give way to an entry of another type. */
  default boolean isReplaced(Facts facts) throws IOException {
    return false;
  }
}
