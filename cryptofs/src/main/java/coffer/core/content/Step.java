package coffer.core.content;

import java.io.IOException;

/** Work on the vault that yields nothing. */
public interface Step {
  void run() throws IOException;
}
