package coffer.fs;

import java.io.IOException;

/** Work on the vault that yields nothing. */
interface Step {
  void run() throws IOException;
}
